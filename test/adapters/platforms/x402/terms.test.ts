import { expect, it } from "vitest";
import { x402Platform } from "../../../../src/x402.js";
import { testStore } from "../../../support/gateway.js";
import { everyTerm, REFERENCE } from "../../../support/terms.js";

it.each([
  [["V15", "FILTER"], ["gift"]],
  [["V15"], []],
])(
  "offers a gift only among its goods %j, and neither shipping nor time to pay",
  async (goods, perks) => {
    const checkout = {
      platform: "x402",
      network: "eip155:8453",
      pay_to: `0x${"1".repeat(40)}`,
      facilitator_url: "http://127.0.0.1:9",
      rpc_url: "http://127.0.0.1:9",
      no_tax_due: true,
      goods,
    };
    const settings = { policy: everyTerm(), checkout: [checkout] };
    const store = await testStore({ settings, platforms: { x402: x402Platform } });
    const { terms } = await store.offer({
      perks: ["gift", "free_shipping"],
      payment_terms: "net_30",
      reference: REFERENCE,
    });
    expect(terms.perks.map(({ code }) => code)).toEqual(perks);
    expect([terms.payment_terms, terms.reference]).toEqual([undefined, REFERENCE]);
  },
);
