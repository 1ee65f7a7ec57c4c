// These run against the double, or against a real test shop, as the scenarios do.

import { describe, expect, it } from "vitest";
import type { Json } from "../../../support/gateway.js";
import { everyTerm, REFERENCE } from "../../../support/terms.js";
import { ADDRESS, anyShop, checkOut, type Setup, TIMEOUT, visit, withKettles } from "./shop.js";

async function deal(asked: object, setup: Setup = {}) {
  const sku = `GIFT-${crypto.randomUUID().slice(0, 8)}`;
  const shop = await anyShop({
    shipping: { Standard: "5.00", Express: "20.00" },
    taxes: [{ country: "US", rate: "25" }],
    settings: { policy: { ...everyTerm(sku), rules: [] } },
    ...setup,
  });
  const meta_data = [{ key: "_wc_cog_cost", value: "4" }];
  await shop.add("products", { name: "Mug", sku, regular_price: "15", meta_data });
  const { store, kettles, ownOrders } = await withKettles(shop);
  const offer = await store.offer({ items: [kettles(2)], ...asked });
  const { body, text } = await store.accept(offer);
  if (!body.handoff) throw new Error(`${text} ${JSON.stringify(store.logs.at(-1))}`);
  const order = async (): Promise<Json> => (await ownOrders())[0];
  return { ...shop, offer, sku, order, link: body.handoff.url as string };
}

describe("terms", TIMEOUT, () => {
  it.each([
    [false, 12 * 1.25],
    [true, 17],
  ])(
    "gives a gift, and waives shipping up to its cap (prices include tax: %s)",
    async (pricesIncludeTax, express) => {
      const asked = { perks: ["gift", "free_shipping"], reference: REFERENCE };
      const { offer, sku, link, order } = await deal(asked, { pricesIncludeTax });
      const goods = Number(offer.total) * (pricesIncludeTax ? 1 : 1.25);
      const review = await visit(link, ADDRESS);
      expect(review.text).toContain("Standard: free");
      expect(review.text).not.toContain("<b>");

      expect((await visit(link, review.fields)).status).toBe(303);
      const standard = await order();
      expect(Math.abs(standard.total - goods)).toBeLessThan(0.011);
      expect(standard.line_items[1]).toMatchObject({ sku, quantity: 1, total: "0.00" });
      expect(standard.customer_note).toContain("PO 7/2027");

      expect((await visit(link, { ...review.fields, rate_0: review.rates[1] })).status).toBe(303);
      expect((await order()).total - standard.total).toBeCloseTo(express);
    },
  );

  it("places an order with time to pay only once the buyer has agreed to its total", async () => {
    const { store, offer, link, order } = await deal({ perks: [], payment_terms: "net_30" });
    const last = await checkOut(link);
    expect(last.text).toContain(`You will owe ${(await order()).total} USD`);
    const stale = await visit(link, { ...last.fields, agreed: "1" });
    expect([stale.fields.agreed, (await order()).status]).toEqual([last.fields.agreed, "pending"]);

    for (const placed of await Promise.all([visit(link, last.fields), visit(link, last.fields)])) {
      expect(placed.text).toContain("This order has been placed");
    }
    expect(await order()).toMatchObject({
      status: "on-hold",
      date_paid_gmt: null,
      payment_method_title: expect.stringContaining("30 days"),
      shipping_lines: [{ total: "5.00" }],
    });
    expect((await store.get(offer)).body.status).toBe("redeemed");
  });

  it("places no order with time to pay once the offer is withdrawn", async () => {
    const { store, link, order } = await deal({ payment_terms: "net_30" });
    const last = await checkOut(link);
    await store.merchant("/withdrawals", { all: true });
    expect((await visit(link, last.fields)).status).toBe(410);
    expect((await order()).status).not.toBe("on-hold");
  });
});
