import { stringify } from "yaml";
import { unicodeEscape } from "../../lib/json.js";
import { NO_TAX, type Plan, type Setting } from "./plan.js";

const INVISIBLE = /[^\S ]|\u200b/g;

const IDENTITY = `identity:
  unlisted_agents: offers # or list_prices, to haggle only with the agents listed here
  # agents:
  #   - url: https://agent.example
  #     rate_limit: 600/min
`;

/** The text of a new configuration, with comments on what a merchant is likely to change. */
export function configText(plan: Plan): string {
  return [
    "# Agents never see this file. After a change, `agent-offers check` shows how low each price can go.",
    store(plan),
    catalog(plan),
    policy(plan),
    checkout(plan),
    IDENTITY,
  ].join("\n\n");
}

function store({ name, url, gatewayUrl, currency, tax, priceStep, timeZone }: Plan): string {
  const gateway = gatewayUrl
    ? line("gateway_url", gatewayUrl)
    : "# gateway_url: https://offers.shop.example # if the gateway has an origin of its own";
  return `store:
  ${line("name", name)}
  ${line("url", url)}
  ${gateway}
  ${line("currency", currency)}
  ${timeZone ? `time_zone: "${timeZone}"` : "# time_zone: America/New_York"} # for the days of sales and reports, which are otherwise UTC's
  # If the catalog's prices include VAT or sales tax, say so and give the rate: a margin is earned on the net price.
  ${taxLines(tax).join("\n  ")}
  # market: US-NY # whose price labels a buyer gets who names no market
  ${priceStep ? `price_step: ${priceStep} # as the shop rounds its totals` : "# price_step: 1 # offer whole amounts only"}
  # lead_time: 3d # from order to delivery`;
}

/** With no answer the keys stay unset, so that a later change of currency asks for one. */
function taxLines(tax: Setting | undefined): string[] {
  if (!tax) return ["# prices_include_tax: true", "# tax_rate: 19%"];
  if (tax.value === NO_TAX) return ["prices_include_tax: false"];
  return ["prices_include_tax: true", line("tax_rate", tax)];
}

function catalog({ catalog, runtime, checkout }: Plan): string {
  if (!catalog)
    return "# There is no `catalog` section, so products, prices and stock come from the shop.";
  const advice = checkout.platform.init;
  const comments = [
    runtime === "node"
      ? "# The running gateway follows changes to this file."
      : "# The Worker does not read this file. `agent-offers import` sends it.",
    advice.catalogComment && `# ${advice.catalogComment}`,
  ];
  return `${comments.filter(Boolean).join("\n")}
catalog:
  ${line("file", { value: catalog.path })}
  # costs: costs.csv # columns sku, cost and floor, laid over the catalog
  # These settle what a file can leave open:
  # decimal: point # or comma
  # dates: day-first # or month-first
  # encoding: windows-1252
  # columns: { sku: Item no, title: Name, price: Retail }`;
}

function policy({ hasCosts }: Plan): string {
  const margin = hasCosts
    ? "min_margin: 20% # of the price, after each product's cost"
    : "# min_margin: 20% # needs costs, and the catalog has none";
  return `# No offer goes below the highest of: a product's floor, the price that keeps min_margin, and list less max_discount.
policy:
  max_discount: 10%
  ${margin}
  stance: adaptive # learns from your orders how much to give. Or fix it: firm, balanced or eager
  max_counter_offers: 3
  offer_ttl: 1h
  # exclude: { tags: [new] } # always at list price
  # review: { min_total: 1000, max_discount: 25% } # large bids wait for you in the console
  # rules:
  #   - name: trade volume
  #     when: { buyer_type: business, min_quantity: 50 }
  #     opening_discount: 5%
  #     max_discount: 20%`;
}

function checkout({ checkout: { platform, url } }: Plan): string {
  const { name, init: advice } = platform;
  return [
    ...advice.checkoutComment.map((text) => `# ${text}`),
    "checkout:",
    `  - platform: ${name}`,
    ...(url ? [`    ${line("url", url)}`] : []),
  ].join("\n");
}

/** A key and its value, quoted only where it must be. */
function line(key: string, { value, todo }: Setting): string {
  const plain = stringify(value, { lineWidth: 0, blockQuote: false }).trimEnd();
  // The configuration refuses invisible characters and a leading curly quote, unless so written.
  const needsEscapes = /^[\p{Pi}\p{Pf}\p{Ps}]|[^\S ]|\u200b/u.test(plain);
  const text = needsEscapes ? JSON.stringify(value).replace(INVISIBLE, unicodeEscape) : plain;
  return `${key}: ${text}${todo ? ` # TODO: ${todo}` : ""}`;
}
