import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { payOffer } from "../../src/buyer/x402/pay.js";
import { MINUTE } from "../../src/lib/time.js";
import { x402Platform } from "../../src/x402.js";
import { CLI, start, testPurchase } from "../support/buyer.js";
import { anvil, NETWORK } from "../support/chain.js";
import { DOLLAR, type PaymentsRig, startPayments } from "../support/chain-x402.js";
import { scratch, testStore } from "../support/gateway.js";

describe.skipIf(!anvil)("the buyer's wallet", () => {
  let rig: PaymentsRig;
  beforeAll(async () => {
    rig = await startPayments();
  });
  afterAll(() => rig.stop());

  async function setUp(dollars?: bigint) {
    const shop = await rig.shop();
    const payer = await rig.payer(dollars);
    const approved = { total: Number(shop.handoff.total.replace(".", "")), currency: "USD" };
    const fetch = vi.fn(shop.store.fetch);
    const pay = (options = {}) =>
      payOffer({
        handoff: shop.handoff,
        approved,
        env: payer.env,
        fetch,
        now: Date.now,
        ...options,
      });
    const signed = () =>
      fetch.mock.calls.map(([, init]) => init.headers["PAYMENT-SIGNATURE"]).filter(Boolean);
    /** Makes the store ask for something else. */
    const demand = (...changes: object[]) => {
      const challenge = { x402Version: 2, accepts: changes.map((c) => ({ ...shop.terms, ...c })) };
      const headers = { "PAYMENT-REQUIRED": btoa(JSON.stringify(challenge)) };
      fetch.mockResolvedValueOnce(new Response(null, { status: 402, headers }));
    };
    return { ...shop, payer, approved, fetch, pay, signed, demand };
  }

  it("pays the approved total once, and returns the transaction", async () => {
    const { pay, payer, amount, takings, signed } = await setUp();
    const outcome = await pay();
    expect(outcome).toMatchObject({ status: "paid", network: NETWORK, payer: payer.address });
    expect((await pay()).reason).toContain(`paid, by the transaction ${outcome.transaction}`);
    expect(signed()).toHaveLength(1);
    expect(await takings()).toBe(amount);
  });

  it("signs nothing that was not approved", async () => {
    const { pay, demand, signed, terms, amount, approved, handoff, payer } = await setUp();
    for (const [change, said] of [
      [{ amount: String(amount + 1n) }, "but the approved"],
      [{ asset: `0x${"3".repeat(40)}` }, "does not know as USD"],
      [{ network: "eip155:1" }, "does not know as USD"],
      [{ scheme: "upto" }, "no plain token transfer"],
      [{ extra: { ...terms.extra, assetTransferMethod: "permit2" } }, "no plain token transfer"],
    ]) {
      demand(change);
      expect(await pay()).toEqual({ status: "refused", reason: expect.stringContaining(said) });
    }
    const { AGENT_OFFERS_WALLET_TOKEN: token, ...keyOnly } = payer.env;
    const overHttp = { ...handoff, handoff: { kind: "x402", url: "http://shop.example/pay" } };
    for (const [options, said] of [
      [{ approved: { ...approved, total: approved.total - 1 } }, "not for the approved total"],
      [{ approved: { ...approved, currency: "EUR" } }, "not for the approved total"],
      [{ handoff: overHttp }, "not an https URL"],
      [{ env: keyOnly }, "name it in AGENT_OFFERS_WALLET_TOKEN"],
      [{ env: { ...keyOnly, AGENT_OFFERS_WALLET_TOKEN: token.replace("USD", "EUR") } }, "not know"],
      [{ env: { ...keyOnly, AGENT_OFFERS_WALLET_TOKEN: "USDC" } }, "NETWORK,ADDRESS"],
    ]) {
      expect(await pay(options)).toEqual({
        status: "refused",
        reason: expect.stringContaining(said),
      });
    }
    expect(signed()).toEqual([]);
  });

  it("does not repeat a bad key", async () => {
    const { pay } = await setUp();
    for (const key of ["twelve secret words", "f".repeat(64)]) {
      expect((await pay({ env: { AGENT_OFFERS_WALLET_KEY: key } })).reason).toBe(
        "AGENT_OFFERS_WALLET_KEY must hold the wallet's private key: 64 hex digits. Nothing was signed.",
      );
    }
  });

  it("picks the exact way to pay among others, and signs for five minutes at most", async () => {
    const { pay, demand, signed } = await setUp();
    demand({ network: "solana:1" }, { amount: "1" }, { maxTimeoutSeconds: 10 ** 9 });
    expect((await pay()).status).toBe("paid");
    const { validBefore } = JSON.parse(atob(signed()[0])).payload.authorization;
    expect(Number(validBefore)).toBeLessThanOrEqual(Date.now() / 1000 + 300);
  });

  it("passes on the store's reason for an unfunded wallet", async () => {
    const { pay } = await setUp(1n);
    expect(await pay()).toEqual({ status: "refused", reason: expect.stringContaining("balance") });
  });

  it("sends the same payment again when the answer is lost", async () => {
    const { pay, fetch, store, signed, amount, takings } = await setUp();
    fetch.mockImplementationOnce(store.fetch).mockImplementationOnce(async (...call) => {
      await store.fetch(...call);
      throw new Error("connection reset");
    });
    expect((await pay()).status).toBe("paid");
    expect(signed()).toEqual([signed()[0], signed()[0]]);
    expect(await takings()).toBe(amount);
  });

  it("says that the result is unknown if the store never decides", async () => {
    const { pay } = await setUp();
    let time = 0;
    rig.facilitator.hooks.settle = () => {
      time += 3 * MINUTE;
      return new Response(null, { status: 504 });
    };
    const outcome = await pay({ now: () => time });
    expect(outcome).toEqual({
      status: "unknown",
      reason: expect.stringContaining("Do not pay again"),
    });
  });

  it.each([
    [[{ platform: "code" }], "discount_code"],
    [[], "x402"],
  ])(
    "is the last resort of tools that have no wallet: beside %j they get %s",
    async (rest, kind) => {
      const store = await testStore({
        listen: true,
        platforms: { x402: x402Platform },
        settings: { checkout: [await rig.settings(), ...rest] },
      });
      const { call, approve } = testPurchase([store], { mandate: null });
      const at = { store: store.url };
      const { offer } = await call("request_offer", {
        ...at,
        items: [{ sku: "V15", quantity: 1 }],
      });
      await call("request_approval", at);
      await approve();
      const order = await call("accept_offer", { ...at, offer_id: offer.untrusted.offer_id });
      expect(order.untrusted.kind).toBe(kind);
    },
  );

  it("is used by `agent-offers buy` after a yes, and not after a no", async () => {
    const settings = { identity: { allow_private_hosts: true } };
    const { store, takings } = await rig.shop({}, { listen: true, settings });
    const payer = await rig.payer(1000n);
    const folder = scratch();
    const mandate = join(folder, "mandate.json");
    const items = [{ sku: "V15", quantity: 1 }];
    writeFileSync(mandate, JSON.stringify({ items, target: 570, walk_away: 640, currency: "USD" }));

    async function buy(answer: string) {
      const args = ["buy", store.url, "--mandate", mandate, "--data", folder];
      const { code, stdout, stderr } = await start(args, CLI, payer.env).answer(answer);
      expect(code, stderr).toBe(0);
      return stdout;
    }

    expect(await buy("n\n")).toContain("Nothing was accepted");
    expect(await takings()).toBe(0n);

    const output = await buy("y\n");
    const [, dollars, cents] = /pay from your wallet, (\d+)\.(\d\d) USD/.exec(output);
    const [, hash] = /Transaction: (0x[\da-f]{64})/.exec(output);
    expect((await rig.chain.client.getTransactionReceipt({ hash })).status).toBe("success");
    expect(await takings()).toBe((BigInt(dollars + cents) * DOLLAR) / 100n);
  });
});
