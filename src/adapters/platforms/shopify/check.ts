import { z } from "zod";
import type { Config } from "../../../config/schema.js";
import { type StoreConfig, sectionOf } from "../../../config/store.js";
import { isTaxKnown } from "../../../config/tax.js";
import { errorText } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import type { Finding } from "../common/platform.js";
import { AccessDenied, type Admin } from "./admin-api.js";
import { type AutomaticDiscounts, automaticDiscounts } from "./automatic-discounts.js";
import { tryDraft } from "./draft-orders.js";
import { type OtherMarket, otherMarkets } from "./markets.js";
import { withPrices } from "./prices.js";
import { disagreements, Shop, taxAdvice } from "./shop.js";
import type { Subscriptions } from "./subscriptions.js";
import { Nodes } from "./values.js";

const TIMEOUT_MS = 20 * SECOND;

export const SCOPES = [
  ["read_products", "error", "variants cannot be found"],
  ["write_draft_orders", "error", "checkout links cannot be made"],
  ["write_discounts", "error", "discount codes cannot be made"],
  ["read_orders", "warning", "orders and refunds do not come back"],
  ["read_inventory", "warning", "a change of stock may wait for the next sync"],
] as const;

const ACCESS = {
  query: `query Access {
    shop { name currencyCode taxesIncluded }
    currentAppInstallation { accessScopes { handle } }
  }`,
  data: z.object({
    shop: Shop.extend({ name: z.string() }),
    currentAppInstallation: z.object({ accessScopes: z.array(z.object({ handle: z.string() })) }),
  }),
};

const PROTECTED_DATA = {
  query: `query ProtectedData {
    draftOrders(first: 1) { nodes { id } }
    productVariants(first: 1, query: "product_status:active") { nodes { id } }
  }`,
  data: z.object({ draftOrders: Nodes, productVariants: Nodes }),
};

export async function checkShopify(
  admin: Admin,
  webhooks: Subscriptions,
  { store }: Config,
): Promise<Finding[]> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const findings: Finding[] = [];
  const report = (level: Finding["level"], message: string): void => {
    findings.push({ level, message });
  };

  try {
    const { shop, currentAppInstallation } = await admin(ACCESS, {}, signal);
    report("ok", `Shopify accepts the credentials for ${JSON.stringify(shop.name)}.`);
    const conflicts = disagreements(shop, store);
    for (const message of conflicts) report("error", message);
    if (conflicts.length === 0 && !isTaxKnown(store)) {
      report("warning", `${taxAdvice(shop)} Until then, products with a cost get no discount.`);
    }

    const granted = currentAppInstallation.accessScopes.map(({ handle }) => handle);
    const has = (scope: string): boolean =>
      granted.includes(scope) || granted.includes(scope.replace("read_", "write_"));
    for (const [scope, level, loss] of SCOPES) {
      if (!has(scope)) report(level, `The Shopify app lacks the scope ${scope}, so ${loss}.`);
    }

    if (has("write_draft_orders") && has("read_products")) {
      findings.push(...(await checkDrafts(admin, store, signal)));
    }
    if (has("read_discounts")) {
      const discounts = await automaticDiscounts(admin, signal);
      for (const message of discountWarnings(discounts)) report("warning", message);
    }
    findings.push(...(await webhooks.check(signal)));
  } catch (error) {
    report("error", `Shopify could not be checked: ${errorText(error)}`);
  }
  return findings;
}

/** No query says whether the app may use protected customer data. Only meeting a draft shows it. */
async function checkDrafts(
  admin: Admin,
  store: StoreConfig,
  signal: AbortSignal,
): Promise<Finding[]> {
  try {
    const { draftOrders, productVariants } = await admin(PROTECTED_DATA, {}, signal);
    const [variant] = productVariants.nodes;
    if (variant && draftOrders.nodes.length === 0) await tryDraft(admin, variant.id, signal);
    if (!variant) return [];
    const findings: Finding[] = [];
    for (const market of otherMarkets(store))
      findings.push(await checkMarket(admin, market, variant.id, signal));
    return findings;
  } catch (error) {
    if (!(error instanceof AccessDenied)) throw error;
    return [{ level: "error", message: `No checkout link can be made. ${error.message}` }];
  }
}

async function checkMarket(
  admin: Admin,
  market: OtherMarket,
  variantId: string,
  signal: AbortSignal,
): Promise<Finding> {
  const { store, country } = market;
  const section = sectionOf(store);
  const { lines } = await withPrices(admin, [{ sku: "", variantId }], { local: country }, signal);
  const currency = lines[0]?.local.currencyCode;
  if (currency !== store.currency) {
    const message = `Shopify sells to ${country} in ${currency}. Set ${section}.market to a country whose market sells in ${store.currency}.`;
    return { level: "error", message };
  }
  const draft = await tryDraft(admin, variantId, signal, market);
  if (draft?.taxesIncluded === (store.prices_include_tax ?? false))
    return { level: "ok", message: `Shopify sells to ${country} in ${currency}.` };
  const message = draft
    ? `Shopify's links in ${currency} ${draft.taxesIncluded ? "include" : "exclude"} tax, so none can be made until ${section}.prices_include_tax and its market's setting agree.`
    : `Shopify makes no draft order in ${currency}, so no link can be made in it.`;
  return { level: "error", message };
}

function* discountWarnings({ onGoods, freeShipping }: AutomaticDiscounts): Generator<string> {
  for (const title of onGoods) {
    yield `Shopify's automatic discount ${JSON.stringify(title)} may undercut offers. It never adds to one, but a buyer can take it instead, whatever your floor.`;
  }
  for (const { title, combinesWith, isForEveryone } of freeShipping) {
    const name = `Shopify's free shipping ${JSON.stringify(title)}`;
    if (!combinesWith.productDiscounts) {
      yield `${name} does not combine with product discounts, so a buyer who takes an offer loses it. To keep it, tick Product discounts under its Combinations.`;
    } else if (!isForEveryone) {
      yield `${name} is only for some buyers, countries or rates. Codes keep it, but a checkout link cannot. A free rate in the shop's shipping settings works with both.`;
    }
  }
}
