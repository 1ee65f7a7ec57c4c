// Plays the last month's negotiations again, with their own baskets and bids, under two policies.

import type { Config } from "../../config/schema.js";
import { type Catalog, listPrice, type Product } from "../../core/catalog/catalog.js";
import { productsBySku } from "../../core/catalog/every-product.js";
import { ownLimitsOver } from "../../core/catalog/own-limits.js";
import { basketOf, giftProducts, outsidePolicy } from "../../core/negotiation/basket.js";
import {
  bidsOf,
  type Negotiation,
  offerAt,
  standingOffer,
  totalOf,
} from "../../core/negotiation/negotiation.js";
import { createPricing } from "../../core/pricing/pricing.js";
import type { Reports } from "../../core/reporting/reports.js";
import { chunks } from "../../lib/chunks.js";
import { addDays, DAY, type Instant, timestamp } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { formatMoney, type Minor, sum } from "../../protocol/money.js";
import type { MerchantServices } from "./state.js";

const DAYS = 30;
/** A store with more than this is sampled, with an equal number from each day. */
const MAX_REPLAYED = 600;
const PAGE = 50;
const MAX_EXAMPLES = 10;

/** Each is the total of a last offer: as it was made, and as the two policies would make it. */
interface Totals<Amount> {
  readonly offered: Amount;
  readonly before: Amount;
  readonly after: Amount;
}

export interface Replay extends Totals<string> {
  readonly since: string;
  /** They are priced as if they came at this time, from today's catalog. */
  readonly priced_at: string;
  readonly negotiations: number;
  readonly is_sample: boolean;
  /** Those whose goods have left the catalog, or that were in another currency. */
  readonly left_out: number;
  readonly lower: number;
  readonly higher: number;
  /** How many had a bid that the policy would meet. */
  readonly bids_met: { readonly before: number; readonly after: number };
  readonly examples: readonly (Totals<string> & {
    readonly id: string;
    readonly items: readonly {
      readonly sku: string;
      readonly title: string;
      readonly quantity: number;
    }[];
    readonly last_bid?: string;
  })[];
}

interface Replayed extends Totals<Minor> {
  readonly negotiation: Negotiation;
}

export async function replayMonth(
  services: MerchantServices,
  policies: { readonly before: Config; readonly after: Config },
  catalog: Catalog,
  at: Instant,
): Promise<Replay> {
  const { currency } = policies.before.store;
  const since = services.now() - DAYS * DAY;
  const { found, isSample } = await negotiationsSince(services.reports, since);
  const before = await player({ ...services, catalog, config: policies.before }, at);
  const after = await player({ ...services, catalog, config: policies.after }, at);
  const replayed: Replayed[] = [];
  for (const page of chunks(
    found.filter((each) => each.currency === currency),
    PAGE,
  )) {
    const skus = page.flatMap(({ items }) => items.map(({ sku }) => sku));
    const products = await productsBySku(catalog, skus);
    for (const negotiation of page) {
      const { items } = negotiation;
      const goods = items.flatMap(({ sku }) => products.get(sku) ?? []);
      if (goods.length < items.length) continue;
      const offered = totalOf(items, standingOffer(negotiation).ask);
      replayed.push({
        negotiation,
        offered,
        before: before(negotiation, goods),
        after: after(negotiation, goods),
      });
    }
    await sleep(0);
  }

  const money = (amount: Minor): string =>
    formatMoney(Math.min(amount, Number.MAX_SAFE_INTEGER), currency);
  const totals = (rows: readonly Replayed[]): Totals<string> => ({
    offered: money(sum(rows, (row) => row.offered)),
    before: money(sum(rows, (row) => row.before)),
    after: money(sum(rows, (row) => row.after)),
  });
  const met = (side: "before" | "after"): number =>
    replayed.filter((row) => bidsOf(row.negotiation).some((bid) => bid >= row[side])).length;
  const changed = replayed
    .filter((row) => row.before !== row.after)
    .sort((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before));
  const lower = changed.filter((row) => row.after < row.before).length;
  return {
    since: timestamp(since),
    priced_at: timestamp(at),
    negotiations: replayed.length,
    is_sample: isSample,
    left_out: found.length - replayed.length,
    ...totals(replayed),
    lower,
    higher: changed.length - lower,
    bids_met: { before: met("before"), after: met("after") },
    examples: changed.slice(0, MAX_EXAMPLES).map((row) => {
      const { id, items } = row.negotiation;
      const lastBid = bidsOf(row.negotiation).at(-1);
      return {
        id,
        items: items.map(({ sku, title, quantity }) => ({ sku, title, quantity })),
        last_bid: lastBid === undefined ? undefined : money(lastBid),
        ...totals([row]),
      };
    }),
  };
}

async function negotiationsSince(
  reports: Reports,
  since: Instant,
): Promise<{ found: Negotiation[]; isSample: boolean }> {
  const all: Negotiation[] = [];
  for (let cursor: string | undefined; all.length < MAX_REPLAYED; await sleep(0)) {
    const { histories, nextCursor } = await reports.list({ from: since }, { cursor, limit: PAGE });
    all.push(...histories.map(({ negotiation }) => negotiation));
    if (nextCursor === undefined) return { found: all, isSample: false };
    cursor = nextCursor;
  }
  const sample: Negotiation[] = [];
  for (let day = 0; day < DAYS; day++, await sleep(0)) {
    const from = since + day * DAY;
    const { histories } = await reports.list(
      { from, until: from + DAY },
      { limit: MAX_REPLAYED / DAYS },
    );
    sample.push(...histories.map(({ negotiation }) => negotiation));
  }
  // Where few days were busy, the newest fill the sample up.
  const byId = new Map([...sample, ...all].map((each) => [each.id, each]));
  return { found: [...byId.values()].slice(0, MAX_REPLAYED), isSample: true };
}

/** Gives the total at which a negotiation on its last terms would end. The agent stops once its bid is met. */
async function player(
  services: MerchantServices,
  at: Instant,
): Promise<(negotiation: Negotiation, goods: readonly Product[]) => Minor> {
  const { config } = services;
  const pricing = createPricing(config, services.storeSecret);
  const layOver = ownLimitsOver(config);
  const gifts = (await giftProducts(services)).map(layOver);
  const counters = config.policy.max_counter_offers;
  return (negotiation, goods) => {
    const { items } = negotiation;
    const lines = goods.map((product, index) => ({
      quantity: 1,
      ...items[index],
      product: layOver(product),
    }));
    const basket = basketOf(services, asIfAskedAt(negotiation, at), lines, negotiation, gifts);
    if (outsidePolicy(config, basket))
      return sum(lines, ({ product, quantity }) => quantity * listPrice(product, at));
    let { ask } = pricing.open(basket, at);
    const bids: Minor[] = [];
    for (const bid of bidsOf(negotiation).slice(0, counters)) {
      if (bid >= totalOf(items, ask)) break;
      const countersLeft = counters - bids.push(bid);
      ({ ask } = pricing.counter(basket, { standing: ask, bids, countersLeft }, at));
    }
    return totalOf(items, ask);
  };
}

/** Moves the delivery window along, so that the buyer is as patient as it was. */
function asIfAskedAt(negotiation: Negotiation, at: Instant): Negotiation {
  const days = Math.floor(at / DAY) - Math.floor(offerAt(negotiation, 0).issuedAt / DAY);
  const { earliest, latest } = negotiation.deliveryWindow ?? {};
  const deliveryWindow = {
    earliest: earliest && addDays(earliest, days),
    latest: latest && addDays(latest, days),
  };
  return { ...negotiation, deliveryWindow };
}
