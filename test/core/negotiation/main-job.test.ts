import { expect, test } from "vitest";
import { connect } from "../../../src/client.js";
import { AGENT, testStore } from "../../support/gateway.js";

test("a signed agent haggles, accepts, and its code takes the cart to the offer's total", async () => {
  const store = await testStore({ listen: true });
  const client = await connect(store.url, { key: AGENT.key, agent: AGENT.url });

  const first = await client.requestOffer({ items: [{ sku: "V15", quantity: 1 }] });
  if (first.type !== "Offer") throw new Error("expected an Offer");
  const second = await client.counter(first, "570.00");
  expect(Number(second.total)).toBeLessThan(Number(first.total));
  const handoff = await client.accept(second);

  const { body } = await store.redeem(handoff);
  expect(64_900 - Math.round(body.discount * 100)).toBe(Math.round(Number(second.total) * 100));
  expect((await store.merchant(`/redemptions/${body.redemption_id}/confirm`)).status).toBe(200);
  expect((await client.getOffer(second.offer_id)).status).toBe("redeemed");
});
