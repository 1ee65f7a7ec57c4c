import { z } from "zod";
import type { StoreConfig } from "../../../config/store.js";
import { isTaxKnown } from "../../../config/tax.js";
import { errorText } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import type { Finding, PlatformServices } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { Shop } from "./values.js";
import { webhookSecret } from "./webhooks.js";

const TIMEOUT_MS = 20 * SECOND;

const SCOPES = [
  ["read_products", "error", "variants cannot be found"],
  ["write_draft_orders", "error", "checkout links cannot be made"],
  ["write_discounts", "error", "discount codes cannot be made"],
  ["read_orders", "warning", "paid orders cannot be named or sent by webhook"],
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

const AUTOMATIC_DISCOUNTS = {
  query: `query AutomaticDiscounts {
    discountNodes(first: 100, query: "method:automatic AND (status:active OR status:scheduled)") {
      nodes { discount {
        ... on DiscountAutomaticBasic { title }
        ... on DiscountAutomaticBxgy { title }
        ... on DiscountAutomaticApp { title }
      } }
    }
  }`,
  data: z.object({
    discountNodes: z.object({
      nodes: z.array(z.object({ discount: z.object({ title: z.string().optional() }) })),
    }),
  }),
};

/** Where Shopify and the configuration disagree about what a price means. */
export function disagreements(shop: Shop, store: StoreConfig): string[] {
  const found: string[] = [];
  if (shop.currencyCode !== store.currency) {
    found.push(`Shopify sells in ${shop.currencyCode}, but store.currency is ${store.currency}.`);
  }
  if (shop.taxesIncluded !== (store.prices_include_tax ?? false)) found.push(taxAdvice(shop));
  return found;
}

function taxAdvice({ taxesIncluded }: Shop): string {
  return taxesIncluded
    ? "Shopify's prices include tax: set store.prices_include_tax to true, and store.tax_rate to your rate."
    : "Shopify's prices exclude tax: set store.prices_include_tax to false.";
}

export async function checkShopify(
  admin: Admin,
  { config, secrets }: Pick<PlatformServices, "config" | "secrets">,
): Promise<Finding[]> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const findings: Finding[] = [];
  const report = (level: Finding["level"], message: string): void => {
    findings.push({ level, message });
  };

  try {
    const { shop, currentAppInstallation } = await admin(ACCESS, {}, signal);
    report("ok", `Shopify accepts the credentials for ${JSON.stringify(shop.name)}.`);
    const conflicts = disagreements(shop, config.store);
    for (const message of conflicts) report("error", message);
    if (conflicts.length === 0 && !isTaxKnown(config.store)) {
      report("warning", `${taxAdvice(shop)} Until then, products with a cost get no discount.`);
    }

    const granted = currentAppInstallation.accessScopes.map(({ handle }) => handle);
    const has = (scope: string): boolean =>
      granted.includes(scope) || granted.includes(scope.replace("read_", "write_"));
    for (const [scope, level, loss] of SCOPES) {
      if (!has(scope)) report(level, `The Shopify app lacks the scope ${scope}, so ${loss}.`);
    }

    for (const title of has("read_discounts") ? await automaticDiscounts(admin, signal) : []) {
      report(
        "warning",
        `Shopify's automatic discount ${JSON.stringify(title)} may undercut offers. It never adds to one, but a buyer can take it instead, whatever your floor.`,
      );
    }
  } catch (error) {
    report("error", `Shopify could not be checked: ${errorText(error)}`);
  }

  if (!webhookSecret(secrets)) {
    report(
      "warning",
      "Neither SHOPIFY_WEBHOOK_SECRET nor SHOPIFY_CLIENT_SECRET is set, so Shopify's webhooks are refused and a sale is noticed only when its offer expires.",
    );
  }
  return findings;
}

/** Free shipping is left out, because it does not touch the price of the goods. */
async function automaticDiscounts(admin: Admin, signal: AbortSignal): Promise<string[]> {
  const { discountNodes } = await admin(AUTOMATIC_DISCOUNTS, {}, signal);
  return discountNodes.nodes.flatMap(({ discount }) => discount.title ?? []);
}
