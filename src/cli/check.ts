import { Command, Option } from "commander";
import type { Finding } from "../adapters/platforms/common/platform.js";
import { configIn, otherCurrencies } from "../config/currencies.js";
import { daysToPay } from "../config/policy.js";
import { productsIn } from "../core/catalog/in-currency.js";
import { chargesIn } from "../core/negotiation/currencies.js";
import { currencyWarnings } from "../core/pricing/currency-warnings.js";
import { type PolicyRow, policyTable } from "../core/pricing/policy-table.js";
import { unknownTaxWarnings } from "../core/pricing/unknown-tax.js";
import { policyWarnings } from "../core/pricing/warnings.js";
import { errorText, SetupError } from "../lib/errors.js";
import { plainJson } from "../lib/json.js";
import { nodeFetchPublic } from "../runtime/node/fetch-public.js";
import { checkLive } from "./check/live.js";
import { checkModel } from "./check/model.js";
import { asJson, asText, type CheckReport, liveText } from "./check/report.js";
import {
  type LocalStore,
  type LocalStoreOptions,
  noProducts,
  withLocalStore,
} from "./shared/local-store.js";
import { connectToGateway } from "./shared/merchant-client.js";
import { configOption, dataOption } from "./shared/options.js";
import { startFaults, withStandIns } from "./shared/trial-start.js";
import { isWorkersProject } from "./shared/workers-project.js";

interface Options extends LocalStoreOptions {
  readonly json?: boolean;
  readonly currency?: string;
  readonly live?: boolean;
  readonly url?: string;
  readonly offline?: boolean;
  readonly middleware?: boolean;
  readonly secretsElsewhere?: boolean;
}

/**
 * It exits with 1 on an error, and with 0 on warnings alone. Whatever would stop `serve` from
 * starting is an error, so run it with the gateway's environment. Its output holds your limits, so
 * keep it private.
 *
 * A row is for one unit, today, under the request that gets furthest without a review. Where that
 * is not the ordinary case, a further column gives the lowest offer for one unit to a consumer.
 *
 * `--json` prints `{ok, currency, exact, findings, products}`. A finding has a `message` and a
 * `level`, which is `ok`, `warning` or `error`. If a file cannot be read, there is one error and no
 * product. A product has `sku`, `title`, `list_price`, `limit`, `lowest_offer`, `set_by`, `rule`
 * (or null), `min_quantity`, and `lowest_offer_at_most` while `exact` is false. Its `ordinary` has
 * the fields from `limit` on, for one unit to a consumer. Amounts are decimal strings.
 *
 * `set_by` is `floor`, `min_margin`, `cost`, `max_discount` or `map`. For a product that stays at
 * list it is `excluded`, `tax_unknown`, `far_from_rate`, `no_limit` or `limit_reaches_list`.
 */
export function command(): Command {
  return new Command("check")
    .description("validate the configuration and catalog, and show how low each price can go")
    .addOption(configOption())
    .addOption(dataOption())
    .option("--json", "print the same as JSON, for programs")
    .option("--currency <code>", "show the prices in one of the store's other currencies")
    .addOption(
      new Option(
        "--live",
        "act as an agent at the shop's public address, and say what is in the way",
      ).conflicts("offline"),
    )
    .addOption(
      new Option(
        "--url <gateway>",
        "for --live, the merchant API's address if it is not public",
      ).implies({ live: true }),
    )
    .option("--offline", "do not call the checkout platforms or the chat's model")
    .option("--middleware", "the gateway runs inside the shop's server, and so needs no token")
    .option(
      "--secrets-elsewhere",
      "take it that missing secrets are set where the gateway runs, as --offline does for a Worker",
    )
    .action(check);
}

async function check(options: Options): Promise<void> {
  const build = options.live ? liveReport : buildReport;
  // A live check takes its products from the gateway.
  const local = { ...options, offline: options.offline || options.live };
  const report = await withLocalStore(local, (store) => build(store, options)).catch((error) => {
    if (options.json && error instanceof SetupError) {
      const findings = [{ level: "error", message: error.message }];
      console.log(plainJson({ ok: false, findings, products: [] }, 0));
    }
    throw error;
  });
  const ok = report.findings.every(({ level }) => level !== "error");
  const text = options.live ? liveText : asText;
  for (const line of options.json ? asJson(report, ok) : text(report)) console.log(line);
  if (!ok) process.exitCode = 1;
}

async function buildReport(store: LocalStore, options: Options): Promise<CheckReport> {
  const { config, secret, products, platforms, catalogStore } = store;
  const areElsewhere =
    options.secretsElsewhere || (options.offline && isWorkersProject(options.config));
  const secrets = areElsewhere ? withStandIns(process.env) : process.env;
  const faults = await startFaults(store, {
    file: options.config,
    secrets,
    isStandalone: !options.middleware,
  });
  const now = Date.now();
  const rows = products.map(policyTable(config, secret, now));
  const warnings = [
    ...store.notes,
    ...(rows.length === 0 ? [noProducts(config)] : []),
    ...(config.catalog
      ? []
      : await unknownTaxWarnings(config.store, { catalog: catalogStore, catalogStore })),
    ...policyWarnings(config, rows, now),
    ...currencyWarnings(config, {
      ...{ products, isWholeCatalog: true, secret, now },
      isCharged: (currency) =>
        platforms.length === 0 || platforms.some(({ checkout }) => chargesIn(checkout, currency)),
    }),
    ...undeliverable(store),
  ];
  const findings = [
    ...faults.map(
      (fault): Finding => ({ level: "error", message: `The gateway will not start. ${fault}` }),
    ),
    ...warnings.map((message): Finding => ({ level: "warning", message })),
    ...(options.offline ? [] : await checkPlatforms(store)),
    ...(options.offline ? [] : await checkModel(config, process.env)),
  ];
  const currency = options.currency?.toUpperCase() ?? config.store.currency;
  const shown = currency === config.store.currency ? rows : rowsIn(currency, store, now);
  return { currency, exact: secret !== undefined, rows: shown, findings };
}

function rowsIn(
  currency: string,
  { config, products, secret }: LocalStore,
  now: number,
): PolicyRow[] {
  const other = otherCurrencies(config.store).find(({ store }) => store.currency === currency);
  if (!other) throw new SetupError(`--currency: store.currencies does not have ${currency}.`);
  return productsIn(products, other).map(policyTable(configIn(config, other), secret, now));
}

async function liveReport(store: LocalStore, options: Options): Promise<CheckReport> {
  const { config, platforms } = store;
  const merchant = await connectToGateway(options, config);
  const findings = [...(await checkPlatforms(store)), ...(await checkModel(config, process.env))];
  if (platforms.length === 0) {
    const message =
      "The checkout's settings in the shop were not checked, because its credentials are not set here.";
    findings.push({ level: "warning", message });
  }
  const network = { fetch, fetchPublic: nodeFetchPublic() };
  for await (const finding of checkLive(config, merchant, network)) findings.push(finding);
  return { currency: config.store.currency, exact: false, rows: [], findings };
}

async function checkPlatforms({ platforms }: LocalStore): Promise<Finding[]> {
  const checked = platforms.map(async (platform): Promise<Finding[]> => {
    try {
      return (await platform.check?.()) ?? [];
    } catch (error) {
      const message = `${platform.checkout.name} could not be checked: ${errorText(error)}`;
      return [{ level: "error", message }];
    }
  });
  return (await Promise.all(checked)).flat();
}

/** The perks and payment terms that the policy lists in vain. */
function* undeliverable({
  config,
  platforms,
  products,
  deliverable,
}: LocalStore): Generator<string> {
  const noCheckout = "never offered: no configured checkout can deliver it.";
  for (const { code, description, sku } of config.policy.perks) {
    const gift = sku === undefined ? undefined : { sku, title: description, listUnitPrice: 0 };
    if (platforms.length > 0 && !deliverable({ perks: [{ code, description, gift, cost: 0 }] }))
      yield `Perk "${code}" is ${noCheckout}`;
    if (gift && products.length > 0 && !products.some((product) => product.sku === sku))
      yield `Perk "${code}" is never offered: no product has the SKU ${JSON.stringify(sku)}.`;
  }
  for (const { code } of config.policy.payment_terms) {
    const credit = { code, days: daysToPay(code), cost: 0 };
    if (platforms.length > 0 && !deliverable({ perks: [], credit }))
      yield `Time to pay "${code}" is ${noCheckout}`;
  }
}
