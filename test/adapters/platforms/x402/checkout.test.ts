import { join } from "node:path";
import { decodePaymentRequiredHeader, decodePaymentResponseHeader } from "@x402/core/http";
import { encodeFunctionData, maxUint256 } from "viem";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { openSqlite } from "../../../../src/adapters/storage/sqlite/node.js";
import { HOUR, MINUTE } from "../../../../src/lib/time.js";
import { checkConfig } from "../../../../src/runtime/config.js";
import { x402Platform } from "../../../../src/x402.js";
import { anvil, NETWORK } from "../../../support/chain.js";
import { type PaymentsRig, startPayments, transferArguments } from "../../../support/chain-x402.js";
import { read, scratch, testConfig, testStore } from "../../../support/gateway.js";

const ELSEWHERE = `0x${"2".repeat(40)}`;
const lost = () => new Response("gateway timeout", { status: 504 });

describe.skipIf(!anvil)("x402 on a local chain", () => {
  let rig: PaymentsRig;
  let payer: Awaited<ReturnType<PaymentsRig["payer"]>>;
  let hooks: PaymentsRig["facilitator"]["hooks"];
  beforeAll(async () => {
    rig = await startPayments();
    payer = await rig.payer(100_000n);
    hooks = rig.facilitator.hooks;
  });
  afterAll(() => rig.stop());

  /** Moves the chain's clock on, until the test ends. */
  async function chainAdvances(seconds: number) {
    const { client } = rig.chain;
    const id = await client.snapshot();
    onTestFinished(() => client.revert({ id }));
    await client.increaseTime({ seconds });
    await client.mine({ blocks: 1 });
  }

  describe("paying", () => {
    it("takes exactly the haggled total from the official client, and redeems the offer", async () => {
      const { store, takings } = await rig.shop({}, { listen: true });
      const offer = (await store.counter(await store.offer(), { total: "570.00" })).body;
      const { handoff } = (await store.accept(offer)).body;
      expect(handoff.kind).toBe("x402");
      const amount = `${offer.total.replace(".", "")}0000`;
      expect(Number(offer.total)).toBeLessThan(649);

      const asked = await fetch(handoff.url);
      expect(asked.status).toBe(402);
      expect(decodePaymentRequiredHeader(asked.headers.get("PAYMENT-REQUIRED"))).toMatchObject({
        resource: { url: handoff.url },
        accepts: [{ scheme: "exact", network: NETWORK, amount, maxTimeoutSeconds: 300 }],
      });
      expect((await store.get(offer)).body.status).toBe("accepted");

      const paid = await read(await payer.paying(fetch)(handoff.url));
      expect(paid.body).toMatchObject({ offer_id: offer.offer_id, total: offer.total });
      const { transaction } = decodePaymentResponseHeader(paid.headers.get("PAYMENT-RESPONSE"));
      const mined = await rig.chain.client.getTransactionReceipt({ hash: transaction });
      expect(mined.status).toBe("success");
      expect(store.logs).toContainEqual(
        expect.objectContaining({ event: "x402_paid", transaction }),
      );
      expect(await takings()).toBe(BigInt(amount));
      expect((await store.get(offer)).body.status).toBe("redeemed");
    });

    it("takes no payment for a withdrawn offer", async () => {
      const { store, send, terms, takings } = await rig.shop();
      const payment = await payer.sign(terms);
      expect((await store.merchant("/withdrawals", { all: true })).body.withdrawn).toBe(1);
      expect((await send(payment)).body.code).toBe("offer_expired");
      expect(await takings()).toBe(0n);
    });

    it("gives a replay the receipt, after a restart and expiry, and takes no second payment", async () => {
      const { store, send, terms, amount, takings } = await rig.shop();
      const payment = await payer.sign(terms);
      const first = await send(payment);
      await store.restart();
      store.advance(2 * HOUR);
      expect(await send(payment)).toMatchObject({ status: 200, text: first.text });
      for (const other of [await send(await payer.sign(terms)), await send()]) {
        expect(other.body).toMatchObject({ code: "offer_closed", offer_status: "redeemed" });
        expect(other.body.detail).toContain(first.body.payment.transaction);
      }
      expect(await takings()).toBe(amount);
    });

    /** Lets nobody past verification until two payments have been verified. */
    function verifyInStep() {
      const waiting = [];
      hooks.verify = async (proceed) => {
        const verdict = await proceed();
        await new Promise((resolve) => {
          if (waiting.push(resolve) >= 2) for (const go of waiting) go();
        });
        return verdict;
      };
    }

    it("takes one of two payments that race through two instances", async () => {
      const file = join(scratch(), "shared.sqlite");
      const openDatabase = () => openSqlite(file);
      const { entry, url, terms, send, amount, takings } = await rig.shop({}, { openDatabase });
      const second = await testStore({
        openDatabase,
        platforms: { x402: x402Platform },
        settings: { checkout: [entry] },
      });
      const [mine, theirs] = [await payer.sign(terms), await (await rig.payer()).sign(terms)];
      verifyInStep();
      const answers = await Promise.all([
        send(mine),
        second.fetch(url, { headers: { "PAYMENT-SIGNATURE": btoa(JSON.stringify(theirs)) } }),
      ]);
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
      expect(await takings()).toBe(amount);
    });

    it("does not call a payment refused when another instance has just settled it", async () => {
      const file = join(scratch(), "shared.sqlite");
      const openDatabase = () => openSqlite(file);
      const { entry, url, terms, send, amount, takings } = await rig.shop({}, { openDatabase });
      const second = await testStore({
        openDatabase,
        platforms: { x402: x402Platform },
        settings: { checkout: [entry] },
      });
      const payment = await payer.sign(terms);
      hooks.verify = async (proceed) => {
        delete hooks.verify;
        await second.fetch(url, {
          headers: { "PAYMENT-SIGNATURE": btoa(JSON.stringify(payment)) },
        });
        return proceed();
      };
      expect((await send(payment)).body.code).toBe("in_progress");
      expect((await send(payment)).status).toBe(200);
      expect(await takings()).toBe(amount);
    });

    it("lets one authorisation pay for only one of two offers", async () => {
      const shop = await rig.shop();
      const deals = [shop, await shop.deal()];
      const payment = await payer.sign(shop.terms);
      verifyInStep();
      const answers = await Promise.all(deals.map(({ send }) => send(payment)));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 402]);
      const loser = deals[answers.findIndex(({ status }) => status === 402)];

      // Not even if the facilitator calls it unused, and its nonce is spelled in capitals.
      hooks.verify = () => ({ isValid: true });
      const { authorization } = payment.payload;
      authorization.nonce = `0x${authorization.nonce.slice(2).toUpperCase()}`;
      expect((await loser.send(payment)).body.error).toBe("invalid_exact_evm_nonce_already_used");
      expect(await loser.status()).toBe("accepted");
      expect(await shop.takings()).toBe(shop.amount);
    });

    it("sends the facilitator's token, and prefers the node in the environment", async () => {
      const secrets = {
        AGENT_OFFERS_X402_FACILITATOR_TOKEN: "secret",
        AGENT_OFFERS_X402_RPC_URL: rig.chain.url,
      };
      const { send, terms } = await rig.shop({ rpc_url: rig.facilitator.url }, { secrets });
      hooks.settle = (proceed, { headers }) =>
        headers.get("authorization") === "Bearer secret" ? proceed() : lost();
      expect((await send(await payer.sign(terms))).status).toBe(200);
    });
  });

  describe("refusing", () => {
    it("names the fault in each bad payment, and leaves the offer payable", async () => {
      const { send, terms, amount, takings } = await rig.shop();
      const forged = await payer.sign(terms);
      forged.payload.signature = (await payer.sign(terms)).payload.signature;
      const cases = [
        [await payer.sign(terms, { value: String(amount - 1n) }), "value_mismatch"],
        [await payer.sign(terms, { value: String(amount + 1n) }), "value_mismatch"],
        [await payer.sign({ ...terms, amount: "1" }), "value_mismatch"],
        [await payer.sign({ ...terms, payTo: ELSEWHERE }), "recipient_mismatch"],
        [await payer.sign({ ...terms, asset: ELSEWHERE }), "payment_requirements"],
        [await payer.sign({ ...terms, network: "eip155:1" }), "payment_requirements"],
        [await payer.sign(terms, { validBefore: "1" }), "valid_before"],
        [await payer.sign(terms, { validBefore: String(maxUint256) }), "valid_before"],
        [await (await rig.payer(1n)).sign(terms), /insufficient|simulation_failed/],
        [forged, "signature"],
      ];
      for (const [payment, reason] of cases) {
        const { status, body } = await send(payment);
        expect([status, body.accepts]).toEqual([402, [terms]]);
        expect(body.error).toMatch(reason);
      }
      expect((await send(await payer.sign(terms))).status).toBe(200);
      expect(await takings()).toBe(amount);
    });

    it("answers 400 to a header that is no payment", async () => {
      const { send, terms } = await rig.shop();
      const good = await payer.sign(terms);
      for (const [header, said] of [
        ["not base64!", "JSON in base64"],
        [btoa("null"), "expected object"],
        ["A".repeat(13_000), "12 KiB"],
        [{ ...good, x402Version: 1 }, "x402Version: must be 2"],
        [{ ...good, payload: { signature: "0x00" } }, "payload.authorization: is required"],
      ]) {
        const { status, body } = await send(header);
        expect([status, body.detail]).toEqual([400, expect.stringContaining(said)]);
      }
    });

    it("shortens the time to pay near expiry, and takes nothing after it", async () => {
      const { store, send, terms, takings } = await rig.shop();
      store.advance(58 * MINUTE);
      expect((await send()).body.accepts[0].maxTimeoutSeconds).toBeLessThanOrEqual(120);
      hooks.verify = (proceed) => {
        store.advance(2 * MINUTE);
        return proceed();
      };
      for (const payment of [await payer.sign(terms), await payer.sign(terms), undefined]) {
        expect((await send(payment)).body.code).toBe("offer_expired");
      }
      expect(await takings()).toBe(0n);
    });

    it("knows no other address or method, and answers a browser's preflight", async () => {
      const { store, url } = await rig.shop();
      expect((await store.fetch(`${url}0`)).status).toBe(404);
      expect((await store.fetch(`${url}/x`)).status).toBe(404);
      expect((await store.fetch(url, { method: "DELETE" })).status).toBe(405);
      expect((await store.fetch(url, { method: "POST" })).status).toBe(402);
      const { headers } = await store.fetch(url, { method: "OPTIONS" });
      expect(headers.get("access-control-allow-origin")).toBe("*");
    });

    it("limits the attempts on one offer", async () => {
      const start = Date.now();
      const { store, send, terms } = await rig.shop({}, { now: () => start });
      const bad = await payer.sign(terms, { value: "1" });
      for (let attempt = 0; attempt < 40; attempt++) expect((await send(bad)).status).toBe(402);
      expect((await send(bad)).status).toBe(429);
      store.advance(MINUTE);
      expect((await send(await payer.sign(terms))).status).toBe(200);
    });

    it("moves no money while the facilitator or the node is away", async () => {
      const node = vi.fn(fetch);
      const { send, terms, takings } = await rig.shop({}, { fetch: node });
      const payment = await payer.sign(terms);
      node.mockRejectedValueOnce(new Error("down"));
      expect((await send(payment)).body.code).toBe("checkout_unavailable");
      hooks.verify = lost;
      expect((await send(payment)).body.code).toBe("checkout_unavailable");
      expect(await takings()).toBe(0n);
      delete hooks.verify;
      expect((await send(payment)).status).toBe(200);
    });
  });

  describe("when settlement goes wrong", () => {
    it.each([200, 400])(
      "frees the offer if the facilitator refuses to send (%i)",
      async (status) => {
        const { send, terms } = await rig.shop();
        const refusal = { success: false, errorReason: "insufficient_funds", transaction: "" };
        hooks.settle = () => Response.json({ ...refusal, network: NETWORK }, { status });
        expect((await send(await payer.sign(terms))).body.error).toBe("insufficient_funds");
        delete hooks.settle;
        expect((await send(await payer.sign(terms))).status).toBe(200);
      },
    );

    it("keeps the hold if a simulation failed, since the payment may be in a block that the node lacks", async () => {
      const { store, send, terms, status, amount, takings } = await rig.shop();
      const payment = await payer.sign(terms);
      const errorReason = "invalid_exact_evm_transaction_simulation_failed";
      hooks.settle = () => ({ success: false, errorReason, transaction: "", network: NETWORK });
      expect((await send(payment)).body.code).toBe("in_progress");
      await rig.token.write("transferWithAuthorization", transferArguments(payment));
      store.advance(2 * MINUTE);
      await store.runJobs();
      expect([await status(), await takings()]).toEqual(["redeemed", amount]);
    });

    it("frees the offer if the transaction reverted", async () => {
      const { send, terms } = await rig.shop();
      hooks.settle = async () => {
        const { client } = rig.chain;
        const call = { account: payer.account, to: rig.token.address, data: "0x00", gas: 90_000n };
        const transaction = await client.sendTransaction(call);
        await client.waitForTransactionReceipt({ hash: transaction });
        return { success: false, errorReason: "reverted", transaction, network: NETWORK };
      };
      expect((await send(await payer.sign(terms))).status).toBe(402);
      delete hooks.settle;
      expect((await send(await payer.sign(terms))).status).toBe(200);
    });

    it("finds the payment on the chain when the facilitator's answer is lost", async () => {
      const { send, terms } = await rig.shop();
      hooks.settle = (proceed) => proceed().then(lost);
      expect((await send(await payer.sign(terms))).status).toBe(200);
    });

    it("does not take the facilitator's word that it was paid", async () => {
      const { send, terms, status } = await rig.shop();
      hooks.settle = () => ({
        success: true,
        transaction: `0x${"1".repeat(64)}`,
        network: NETWORK,
      });
      expect((await send(await payer.sign(terms))).body.code).toBe("in_progress");
      expect(await status()).toBe("accepted");
    });

    it("reconciles a crash after the money moved, many blocks later and after expiry", async () => {
      const { store, send, terms, status, amount, takings } = await rig.shop();
      const payment = await payer.sign(terms);
      await new Promise((moved) => {
        hooks.settle = async (proceed) => {
          await rig.chain.client.mine({ blocks: 520, interval: 0 });
          moved(await proceed());
          return new Promise(() => {});
        };
        void send(payment);
      });
      await store.restart();
      store.advance(2 * HOUR);
      expect(await status()).toBe("expired");
      await store.runJobs();
      expect(await status()).toBe("redeemed");
      expect((await send(payment)).body.payment.transaction).toMatch(/^0x[\da-f]{64}$/);
      expect(await takings()).toBe(amount);
    });

    it("holds the offer for a payment that may yet arrive, and lets its payer send it again", async () => {
      const { store, send, terms, amount, takings } = await rig.shop();
      const payment = await payer.sign(terms);
      hooks.settle = lost;
      expect((await send(payment)).body.code).toBe("in_progress");
      delete hooks.settle;
      store.advance(2 * MINUTE);
      await store.runJobs();
      expect((await send(await payer.sign(terms))).body.code).toBe("in_progress");
      expect((await send(payment)).status).toBe(200);
      expect(await takings()).toBe(amount);
    });

    it("frees the offer once the chain's clock has passed an unsent authorisation", async () => {
      const node = vi.fn(fetch);
      const { store, send, terms } = await rig.shop({}, { fetch: node });
      hooks.settle = lost;
      await send(await payer.sign(terms));
      await chainAdvances(600);
      store.advance(2 * MINUTE);
      await store.runJobs();
      // So that only the job can have freed it.
      node.mockRejectedValue(new Error("down"));
      expect((await send()).body.error).toBe("PAYMENT-SIGNATURE header is required");
    });

    it("is not fooled by a nonce spent on another transfer, beside a true payment", async () => {
      const { send, terms, status } = await rig.shop();
      const payment = await payer.sign(terms);
      const { nonce } = payment.payload.authorization;
      const calls = [
        await payer.sign(terms, { nonce, to: ELSEWHERE }),
        await payer.sign(terms),
      ].map((signed) =>
        encodeFunctionData({
          abi: rig.token.abi,
          functionName: "transferWithAuthorization",
          args: transferArguments(signed),
        }),
      );
      hooks.settle = (proceed) => rig.token.write("batch", [calls]).then(proceed);
      expect((await send(payment)).status).toBe(402);
      expect(await status()).toBe("accepted");
    });

    it("redeems only after the configured confirmations", async () => {
      const { send, terms, status } = await rig.shop({ confirmations: 3 });
      const payment = await payer.sign(terms);
      for (let blocks = 1; blocks < 3; blocks++) {
        expect([(await send(payment)).status, await status()]).toEqual([409, "accepted"]);
        await rig.chain.client.mine({ blocks: 1, interval: 0 });
      }
      expect([(await send(payment)).status, await status()]).toEqual([200, "redeemed"]);
    });
  });

  describe("setting up", () => {
    async function platform(x402, store?: object, secrets = {}) {
      const checkout = [await rig.settings(x402)];
      const config = checkConfig(testConfig("https://shop.example", { store, checkout }));
      return x402Platform(config.checkout[0], { config, secrets, fetch, now: Date.now });
    }
    const token = (changes) => ({
      token: {
        address: rig.token.address,
        name: "Test Dollar",
        version: "1",
        decimals: 6,
        currency: "USD",
        ...changes,
      },
    });

    it("offers x402 only for a basket of the listed goods", async () => {
      const checkout = [await rig.settings({ goods: ["V15", "FIL*"] }), { platform: "code" }];
      const store = await testStore({ platforms: { x402: x402Platform }, settings: { checkout } });
      const basket = (...skus) => store.offer({ items: skus.map((sku) => ({ sku, quantity: 1 })) });
      expect((await basket("V15", "FILTER")).handoffs).toContain("x402");
      const shipped = await basket("V15", "HELMET");
      expect(shipped.handoffs).not.toContain("x402");
      const refused = await store.accept(shipped, { handoffs: ["x402"] });
      expect(refused.body.code).toBe("unsupported_handoff");
    });

    it("does not start if it could not charge what is due", async () => {
      await expect(platform({ no_tax_due: false })).rejects.toThrow("prices exclude tax");
      await expect(platform({}, { currency: "EUR" })).rejects.toThrow("converts no currency");
      await expect(platform({ token: undefined })).rejects.toThrow("needs a `token`");
      await expect(platform(token({ decimals: 1 }))).rejects.toThrow("has 1 decimals");
      const taxed = { prices_include_tax: true, tax_rate: "19%" };
      expect((await platform({ no_tax_due: false }, taxed)).checkout.name).toBe("x402");
    });

    it("takes no payment in a token whose decimals are not as configured", async () => {
      const { store, send, terms, status, takings } = await rig.shop(token({ decimals: 2 }));
      expect((await send(await payer.sign(terms))).body.code).toBe("checkout_unavailable");
      expect([await status(), await takings()]).toEqual(["accepted", 0n]);
      expect(JSON.stringify(store.logs)).toContain("has 6 decimals, not 2");
    });

    it("keeps the facilitator's token out of the log", async () => {
      const secrets = { AGENT_OFFERS_X402_FACILITATOR_TOKEN: "hush-hush" };
      const { store, send, terms } = await rig.shop({}, { secrets });
      const payment = await payer.sign(terms);
      for (const call of ["settle", "verify"]) {
        hooks[call] = (_proceed, { headers }) =>
          new Response(`Bad ${headers.get("authorization")}`, { status: 401 });
      }
      await send(payment);
      delete hooks.verify;
      await send(payment);
      expect(JSON.stringify(store.logs).match(/Bad Bearer \[secret\]/g)).toHaveLength(2);
      expect(JSON.stringify(store.logs)).not.toContain("hush");

      const broken = { AGENT_OFFERS_X402_FACILITATOR_TOKEN: "hush\nhush" };
      await expect(platform({}, {}, broken)).rejects.toThrow(/^\w+ must be ASCII with no spaces/);
    });

    it("checks the settings against the facilitator and the chain", async () => {
      const faults = async (x402) =>
        (await (await platform(x402)).check())
          .filter(({ level }) => level !== "ok")
          .map(({ message }) => message);
      expect(await faults({})).toEqual([]);
      expect(await faults(token({ decimals: 18 }))).toEqual([
        "The x402 token has 6 decimals, not 18.",
      ]);
      expect((await faults(token({ name: "USDC" })))[0]).toContain('calls itself "Test Dollar"');
      expect((await faults(token({ address: ELSEWHERE })))[0]).toContain("is its address right");
      expect(await faults({ network: "eip155:8453" })).toEqual([
        expect.stringContaining("does not offer"),
        expect.stringContaining("serves eip155:31337"),
      ]);
    });
  });
});
