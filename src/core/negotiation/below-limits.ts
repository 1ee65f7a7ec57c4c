// The live offers that the policy and the catalog now in force would not allow, and their number.

import { currenciesOfStore } from "../../config/currencies.js";
import { hashOf } from "../../lib/crypto.js";
import { errorText } from "../../lib/errors.js";
import { type Instant, MINUTE } from "../../lib/time.js";
import { sum } from "../../protocol/money.js";
import type { Product } from "../catalog/catalog.js";
import { productsBySku } from "../catalog/every-product.js";
import type { ChangeStore } from "../changes/policy-versions.js";
import type { JobHandlers } from "../jobs/jobs.js";
import { mostCostOfExtras } from "../pricing/extras.js";
import { basketOf } from "./basket.js";
import { inCurrency } from "./currencies.js";
import { standingDeal } from "./deal.js";
import { stateAt } from "./lifecycle.js";
import { type BelowLimitsCount, type LiveOffers, livePages } from "./live-offers.js";
import { firstRoundOfTerms, type Negotiation, offerAt, standingOffer } from "./negotiation.js";
import type { Services } from "./services.js";

export interface LiveServices extends Services {
  readonly liveOffers: LiveOffers;
  readonly changes: Pick<ChangeStore, "latest">;
}

/** What one request counts. A job counts the rest. */
const PAGES_PER_STEP = 25;
/** Dated rules, stock and expiry move the number without any change of policy or catalog. */
const KEEP_TALLY_MS = 10 * MINUTE;

/** Those of the negotiations whose standing offer is under today's limits. */
export async function belowLimits(
  services: Services,
  negotiations: readonly Negotiation[],
  now: Instant,
): Promise<Negotiation[]> {
  const found = new Set<Negotiation>();
  for (const currency of currenciesOfStore(services.config.store)) {
    const view = inCurrency(services, currency);
    for (const each of await belowLimitsIn(view, negotiations, now)) found.add(each);
  }
  return negotiations.filter((each) => found.has(each));
}

async function belowLimitsIn(
  services: Services,
  negotiations: readonly Negotiation[],
  now: Instant,
): Promise<Negotiation[]> {
  // An offer that has lapsed while its bid waits gives nothing, and an approval checks the limits.
  const comparable = negotiations.filter(
    (each) => each.currency === services.config.store.currency && stateAt(each, now) !== "expired",
  );
  const skus = comparable.flatMap(({ items }) => items.map(({ sku }) => sku));
  const products = await productsBySku(services.catalog, skus);
  return comparable.filter((each) => isBelowLimits(services, each, products, now));
}

/** A product that the catalog no longer gives has no limit, so its line is not judged. */
function isBelowLimits(
  services: Services,
  negotiation: Negotiation,
  products: ReadonlyMap<string, Product>,
  now: Instant,
): boolean {
  const { lines, total } = standingDeal(negotiation);
  // Such a line still counts towards the basket's total, which rules may depend on.
  const goods = lines.map(({ sku, title, quantity, listUnitPrice }) => ({
    product: products.get(sku) ?? { sku, title, price: listUnitPrice },
    quantity,
  }));
  const limits = services.pricing.limits(
    basketOf(services, negotiation, goods, negotiation),
    {
      askedAt: offerAt(negotiation, firstRoundOfTerms(negotiation)).issuedAt,
      isApproved: negotiation.review?.decision === "approved",
    },
    now,
  );
  const known = lines.map(({ sku }, index) => (products.has(sku) && limits[index]) || 0);
  if (lines.some(({ unitPrice }, index) => unitPrice < (known[index] ?? 0))) return true;

  // Perks and time to pay are paid for out of what the prices leave above the limits.
  const perks = mostCostOfExtras(standingOffer(negotiation).ask, services.config.store);
  const least = sum(lines, ({ quantity }, index) => quantity * (known[index] ?? 0));
  return least > 0 && total - perks < least;
}

/**
 * A store whose live offers fit one page is counted afresh. A larger count is stored, and serves
 * until the policy or the catalog changes or it grows old. It is unfinished if it has a `rest`.
 */
export async function countBelowLimits(
  services: LiveServices,
  maxPages = PAGES_PER_STEP,
): Promise<Omit<BelowLimitsCount, "basis">> {
  const { liveOffers, jobs, log } = services;
  const now = services.now();
  const earlier = await reusableTally(services, now);
  if (earlier && !earlier.rest) return earlier;

  const basis = earlier?.basis ?? (await basisOf(services));
  let tally: BelowLimitsCount = earlier ?? { basis, at: now, found: 0 };
  let pages = 0;
  for await (const { negotiations, rest } of livePages(liveOffers, now, earlier?.rest)) {
    const found = tally.found + (await belowLimits(services, negotiations, now)).length;
    tally = { basis, at: now, found, rest };
    if (++pages === maxPages) break;
  }
  if (!earlier && pages === 1 && !tally.rest) return tally;

  try {
    await liveOffers.saveTally(tally);
    if (tally.rest) await jobs.ensure({ id: "count", kind: "count", runAt: now, payload: null });
  } catch (error) {
    // The count is still right, and health must answer on a full disk too.
    log("warn", "count_not_stored", { cause: errorText(error) });
  }
  return tally;
}

/** Finishes a count that was too long for one request. */
export function countHandlers(services: LiveServices): JobHandlers {
  return {
    async count({ payload }) {
      const { rest } = await countBelowLimits(services);
      return rest && { runAt: services.now(), payload };
    },
  };
}

async function reusableTally(
  services: LiveServices,
  now: Instant,
): Promise<BelowLimitsCount | undefined> {
  const tally = await services.liveOffers.readTally();
  if (!tally || Math.abs(now - tally.at) >= KEEP_TALLY_MS) return undefined;
  return tally.basis === (await basisOf(services)) ? tally : undefined;
}

/** Confirming a held change alters products without a new import. */
async function basisOf({ config, catalogStore, changes }: LiveServices): Promise<string> {
  const catalog = [await catalogStore.status(), await changes.latest()];
  return hashOf(JSON.stringify([config.store, config.policyVersion, catalog]));
}
