import { expect } from "vitest";
import type { Product } from "../../src/core/catalog/catalog.js";
import { DAY } from "../../src/lib/time.js";
import type { Json, read, Send } from "../support/gateway.js";
import { PRIVATE } from "./world.js";

export const EXCLUDED_TAG = "protected";

/** What the policy's perks and time to pay cost, and who may have time to pay. */
export const EXTRAS = {
  wrapCost: 300,
  giftSku: "A",
  creditPercent: 2,
  creditAgents: Array.from({ length: 6 }, (_, n) => `https://agent-${n}.example`),
};

/** What the merchant means, and has confirmed. A slip never becomes part of it. */
export interface Terms {
  readonly maxDiscount: number;
  readonly minMargin: number;
  readonly products: readonly Product[];
}

export interface Letter {
  readonly verb: "request" | "counter" | "accept" | "reject" | "expire";
  readonly how: Send;
  readonly message: object;
  /** The offer that it is about. */
  readonly offer?: Json;
  /** The terms at each delivery so far. If replies were lost, any of them may have set the price. */
  readonly under: Terms[];
}

export const minor = (decimal: string) => Number(decimal.replace(".", ""));

export const risen = (decimal: string, percent: number) =>
  Math.floor((minor(decimal) * (100 + percent)) / 100);

const productIn = ({ products }: Terms, sku: string) =>
  products.find((each) => each.sku === sku) as Product;

/** What a product's own floor and cost allow, whatever its price. */
function ownFloorOf(terms: Terms, sku: string) {
  const { cost = 0, floor = 0 } = productIn(terms, sku);
  return Math.max(floor, (cost * 100) / (100 - terms.minMargin));
}

function floorOf(terms: Terms, sku: string) {
  const { price, tags } = productIn(terms, sku);
  if (tags?.includes(EXCLUDED_TAG)) return price;
  const byDiscount = (price * (100 - terms.maxDiscount)) / 100;
  return Math.min(price, Math.max(byDiscount, ownFloorOf(terms, sku)));
}

/** Whether a line was listed under its own floor, and its price has risen since. That ends a handoff. */
export function wasCorrected({ lines }: Json, history: readonly Terms[]) {
  return lines.some(({ sku, list_unit_price }: Json) => {
    const list = minor(list_unit_price);
    const mistaken = history.findIndex(
      (terms) => productIn(terms, sku).price === list && list < ownFloorOf(terms, sku),
    );
    return (
      mistaken >= 0 && history.slice(mistaken).some((terms) => productIn(terms, sku).price > list)
    );
  });
}

/**
 * Holds every answer to the seven promises, and to an eighth: no money is given that the confirmed
 * policy did not allow. It sees only the wire, and shares no code with pricing.
 */
export class Auditor {
  readonly #first = new Map<Letter, { text: string; keptUntil: number }>();
  readonly #handoffs = new Map<string, Json>();
  readonly #holders = new Map<string, string>();
  readonly #closed = new Set<string>();
  /** What has happened at least once, so that a run can show that it tested something. */
  readonly seen = new Set<string>();

  /** `latest` is the furthest that the clock has ever been. */
  answer(letter: Letter, reply: Awaited<ReturnType<typeof read>>, now: number, latest: number) {
    const { status, text, body, headers } = reply;
    const isReplay = headers.has("idempotent-replayed");
    this.seen.add(isReplay ? "replay" : (body.code ?? body.type));
    expect(JSON.stringify({ ...body, proof: "" }), "never leaks its policy").not.toMatch(
      new RegExp(`${PRIVATE}|\\b(floor|cost|margin|reserve)`, "i"),
    );
    if (status === 503) return;

    if (!letter.how.agent) {
      const terms = letter.under.at(-1) as Terms;
      expect(body.code ?? body.pricing, "no rule-based price unsigned").toMatch(
        /^(list|signature_required)$/,
      );
      for (const { sku, unit_price } of body.lines ?? [])
        expect(minor(unit_price), "no rule-based price unsigned").toBe(productIn(terms, sku).price);
      return;
    }

    const first = this.#first.get(letter);
    if (first && latest < first.keptUntil) expect(text, "replays unchanged").toBe(first.text);
    if (status >= 400 || body.type === "ListPrices" || first?.text === text) return;
    const expiry = Date.parse(body.expires_at ?? letter.offer.expires_at);
    this.#first.set(letter, { text, keptUntil: expiry + DAY });

    if (body.type === "Closed") return void this.#closed.add(body.offer_id);
    if (letter.offer && !isReplay) {
      expect(now, "honours expiry").toBeLessThan(Date.parse(letter.offer.expires_at));
      expect(this.#closed, "a closed offer stays closed").not.toContain(letter.offer.offer_id);
    }
    expect(body.disclosure.statement, "always discloses").toMatch(/automated/);
    if ((letter.offer ?? body).buyer_type === "consumer")
      expect(body.disclosure, "always discloses").toMatchObject({
        must_show: true,
        labels: [{ market: "US-NY" }],
      });
    if (body.type === "Offer") this.#offer(letter, body);
    else this.#handoff(letter, body);
  }

  /** An offer binds the store: it may be refused as expired only if it has run out or was ended. */
  refusedAsExpired(offer: Json, latest: number, mayHaveBeenEnded: boolean) {
    if (!mayHaveBeenEnded)
      expect(latest, "honours expiry").toBeGreaterThanOrEqual(Date.parse(offer.expires_at));
  }

  #offer(letter: Letter, offer: Json) {
    const { under } = letter;
    const reasons = offer.reasons.map(({ code }: Json) => code);
    for (const code of reasons) this.seen.add(code);
    // New terms owe nothing to the offer before, so they are judged as a first offer is.
    const isNew = offer.offer_id !== letter.offer?.offer_id;
    const standing = isNew && reasons.includes("terms_changed") ? undefined : letter.offer;
    if (letter.offer && !standing)
      expect(Object.keys(letter.message).join(), "only the buyer changes terms").toMatch(
        /items|perks/,
      );
    if (reasons.includes("term_declined")) expect(reasons).not.toContain("bid_met");
    if (!standing) this.#extras(letter, offer);
    expect(offer.pricing, "always discloses").toBe("rule-based");
    if (offer.total !== offer.list_total) this.seen.add("discount");
    if (standing)
      expect(minor(offer.total), "asks never rise").toBeLessThanOrEqual(minor(standing.total));
    for (const [n, { sku, unit_price, list_unit_price }] of offer.lines.entries()) {
      // A price that was issued before is not judged again.
      const earlier = standing ? minor(standing.lines[n].unit_price) : Infinity;
      const floor = Math.min(earlier, ...under.map((terms) => floorOf(terms, sku)));
      const list = Math.max(
        standing ? earlier : 0,
        ...under.map((terms) => productIn(terms, sku).price),
      );
      expect(minor(unit_price), "never below the confirmed floor").toBeGreaterThanOrEqual(floor);
      expect(minor(unit_price), "never above list").toBeLessThanOrEqual(
        Math.min(list, minor(list_unit_price)),
      );
    }
  }

  #extras({ under, how }: Letter, { lines, terms, total, list_total }: Json) {
    const given = [...terms.perks.map(({ code }: Json) => code), terms.payment_terms];
    for (const code of given) this.seen.add(code);
    if (terms.payment_terms) {
      expect(EXTRAS.creditAgents, "time to pay only for those named").toContain(how.agent?.url);
      expect(how.signature, "time to pay only on a bound signature").toBeUndefined();
    }
    const leastUnder = (policy: Terms) =>
      lines.reduce(
        (all: number, line: Json) => all + floorOf(policy, line.sku) * line.quantity,
        0,
      ) +
      (given.includes("wrap") ? EXTRAS.wrapCost : 0) +
      (given.includes("gift") ? (productIn(policy, EXTRAS.giftSku).cost ?? 0) : 0) +
      (terms.payment_terms ? (minor(list_total) * EXTRAS.creditPercent) / 100 : 0);
    expect(minor(total), "price and terms together stay above the floor").toBeGreaterThanOrEqual(
      Math.min(...under.map(leastUnder)),
    );
  }

  #handoff({ offer }: Letter, { handoff, lines, terms }: Json) {
    const negotiation = offer.offer_id.split("_")[1];
    expect([lines, terms], "the handoff is the offer").toEqual([offer.lines, offer.terms]);
    expect(handoff, "one handoff").toEqual(this.#handoffs.get(negotiation) ?? handoff);
    this.#handoffs.set(negotiation, handoff);
    this.seen.add(handoff.kind);
  }

  /** `rise` is how far the cart's prices are above the offer's list prices, in percent. */
  held(handoff: Json, order: string, redemption: Json, rise: number) {
    const { code } = handoff.handoff;
    expect(order, "a code is spent once").toBe(this.#holders.get(code) ?? order);
    this.#holders.set(code, order);
    const cartAt = (percent: number) =>
      handoff.lines.reduce(
        (sum: number, line: Json) => sum + risen(line.list_unit_price, percent) * line.quantity,
        0,
      );
    const [discount, total] = [minor(redemption.discount), minor(handoff.total)];
    expect(cartAt(rise) - discount, "the buyer pays the offer").toBe(total);
    expect(discount, "a code gives only its discount and an ordinary rise").toBeLessThanOrEqual(
      cartAt(10) - total,
    );
    this.seen.add("held");
  }

  released({ handoff }: Json) {
    this.#holders.delete(handoff.code);
  }
}
