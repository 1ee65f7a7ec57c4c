// Looks for what would keep a buyer from a paid order, for `agent-offers check` and `init`.

import { z } from "zod";
import { type StoreConfig, taxRateText } from "../../../config/store.js";
import { errorText } from "../../../lib/errors.js";
import { MINUTE } from "../../../lib/time.js";
import type { Finding, ShopFacts } from "../common/platform.js";
import type { Api } from "./api.js";
import { hasCosts } from "./catalog.js";
import { disagreements, readHighestTaxRate, readPriceBasis, stepNeeded } from "./shop.js";
import { Text } from "./values.js";
import type { Webhooks } from "./webhooks.js";

const TIMEOUT_MS = MINUTE;

const Site = z.object({ name: Text, home: z.string(), timezone_string: z.string().optional() });

export async function describeShop(api: Api, signal: AbortSignal): Promise<ShopFacts> {
  const basis = await readPriceBasis(api, signal);
  await requireWriting(api, signal);
  const site = await api({ path: "", answer: Site, asVisitor: {} }, signal).catch(() => undefined);
  return {
    name: site?.data.name,
    url: site?.data.home,
    currency: basis.currency,
    timeZone: site?.data.timezone_string,
    pricesIncludeTax: basis.includesTax,
    taxRate: basis.includesTax ? taxRateText(await readHighestTaxRate(api, signal)) : undefined,
    priceStep: stepNeeded(basis),
    hasCosts: await hasCosts(api, basis.currency, signal),
  };
}

/** An empty batch changes nothing, and a key that may only read is refused it. */
async function requireWriting(api: Api, signal: AbortSignal): Promise<void> {
  await api({ path: "wc/v3/orders/batch", body: {}, answer: z.unknown() }, signal);
}

export async function checkWooCommerce(
  api: Api,
  webhooks: Webhooks,
  store: StoreConfig,
): Promise<Finding[]> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const findings: Finding[] = [];
  const report = (level: Finding["level"], message: string): number =>
    findings.push({ level, message });
  try {
    const basis = await readPriceBasis(api, signal);
    await requireWriting(api, signal);
    report("ok", "WooCommerce accepts the key, for reading and writing.");
    for (const message of disagreements(basis, store)) report("error", message);
    const highest = basis.includesTax ? await readHighestTaxRate(api, signal) : 0;
    if (store.prices_include_tax && highest > (store.tax_rate ?? 0)) {
      report(
        "warning",
        `WooCommerce charges up to ${taxRateText(highest)} tax, which comes out of an offer's total. Set store.tax_rate to that, or the margin on those orders is less than the policy's.`,
      );
    }
    findings.push(...(await obstaclesToPaying(api, "error", signal)), await webhooks.check(signal));
  } catch (error) {
    report("error", `WooCommerce could not be checked: ${errorText(error)}`);
  }
  return findings;
}

/** A new shop has no payment method, and is not yet live. */
export async function obstaclesToPaying(
  api: Api,
  level: Finding["level"],
  signal: AbortSignal,
): Promise<Finding[]> {
  const methods = z.array(z.object({ enabled: z.boolean() }));
  const { data: gateways } = await api({ path: "wc/v3/payment_gateways", answer: methods }, signal);
  const cart = { path: "wc/store/v1/cart", answer: z.unknown(), asVisitor: {} };
  const cartFault = await api(cart, signal).then(() => undefined, errorText);
  const messages = [
    !gateways.some(({ enabled }) => enabled) &&
      "WooCommerce has no payment method switched on, so nobody can pay. Choose one under WooCommerce, Settings, Payments.",
    (await isComingSoon(api, signal)) &&
      "The shop is in Coming soon mode, which hides its payment page from buyers. Choose Live under WooCommerce, Settings, Site visibility.",
    cartFault &&
      `WooCommerce's Store API, which quotes shipping, must be open to visitors at /wp-json/wc/store/. ${cartFault}`,
  ];
  return messages.flatMap((message) => (message ? [{ level, message }] : []));
}

/** Only the admin screens' own API tells, and it may refuse this key. */
async function isComingSoon(api: Api, signal: AbortSignal): Promise<boolean> {
  const query = { options: "woocommerce_coming_soon" };
  const answer = z.object({ woocommerce_coming_soon: z.literal("yes") });
  return api({ path: "wc-admin/options", query, answer }, signal).then(
    () => true,
    () => false,
  );
}
