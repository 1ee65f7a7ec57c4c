import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../../../src/client.js";
import { MINUTE } from "../../../../src/lib/time.js";
import { anvil } from "../../../support/chain.js";
import { type PaymentsRig, startPayments } from "../../../support/chain-x402.js";
import { AGENT, scratch, testConfig } from "../../../support/gateway.js";
import { CLI, freePort, ROOT, startNode } from "../../../support/process.js";
import { testWorker } from "../../../support/worker.js";
import { dryRun } from "../../../support/wrangler.js";

/** Accepts an offer, and gives the means to pay it from a new wallet each time. */
async function acceptedOffer(rig: PaymentsRig, store: string, sku: string) {
  const client = await connect(store, { key: AGENT.key, agent: AGENT.url });
  const offer = await client.requestOffer({ items: [{ sku, quantity: 1 }] });
  const { url } = (await client.accept(offer, { handoffs: ["x402"] })).handoff;
  const [terms] = (await (await fetch(url)).json()).accepts;
  return {
    url,
    receipt: { type: "Receipt", offer_id: offer.offer_id, total: offer.total },
    amount: BigInt(offer.total.replace(".", "")) * 10_000n,
    status: async () => (await client.getOffer(offer.offer_id)).status,
    async signPayment() {
      const payment = btoa(JSON.stringify(await (await rig.payer()).sign(terms)));
      return () => fetch(url, { headers: { "PAYMENT-SIGNATURE": payment } });
    },
  };
}

describe.skipIf(!anvil)("x402 in its runtimes", () => {
  let rig: PaymentsRig;
  beforeAll(async () => {
    rig = await startPayments();
  });
  afterEach(() => {
    delete rig.facilitator.hooks.settle;
  });
  afterAll(() => rig.stop());

  describe("in the Durable Object", () => {
    let bundle: ReturnType<typeof dryRun> | undefined;

    async function shop() {
      const entry = await rig.settings();
      bundle ??= dryRun(ROOT, "test/runtime/worker/x402-entry.js");
      const worker = await testWorker({ bundle: await bundle, settings: { checkout: [entry] } });
      const deal = await acceptedOffer(rig, worker.url, "V15");
      return { ...deal, worker, takings: () => rig.balanceOf(entry.pay_to) };
    }

    it("takes the offer's total from the official client", async () => {
      const { url, receipt, amount, status, takings } = await shop();
      const answer = await (await rig.payer()).paying(fetch)(url);
      expect(await answer.json()).toMatchObject(receipt);
      expect([await status(), await takings()]).toEqual(["redeemed", amount]);
    });

    it("takes one of two racing payments, and gives its replay the receipt after a restart", async () => {
      const { worker, signPayment, amount, takings } = await shop();
      const payments = [await signPayment(), await signPayment()];
      const answers = await Promise.all(payments.map((pay) => pay()));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
      const winner = answers.findIndex(({ ok }) => ok);
      const receipt = await answers[winner].json();

      await worker.restart();
      expect(await (await payments[winner]()).json()).toEqual(receipt);
      expect((await (await payments[1 - winner]()).json()).code).toBe("offer_closed");
      expect(await takings()).toBe(amount);
    });

    it("finds the payment on its alarm when workerd was killed during settlement", async () => {
      const { worker, signPayment, receipt, amount, status, takings } = await shop();
      const pay = await signPayment();
      let restarted: Promise<void> | undefined;
      rig.facilitator.hooks.settle = (proceed) =>
        proceed().finally(() => (restarted = worker.restart()));
      await expect(pay()).rejects.toThrow("fetch failed");
      await restarted;
      expect(await status()).toBe("accepted");

      await worker.advance(3 * MINUTE);
      const paid = () => worker.logs.some(({ event }) => event === "x402_paid");
      await expect.poll(paid, { timeout: 20_000 }).toBe(true);
      await expect.poll(status).toBe("redeemed");
      expect(await (await pay()).json()).toMatchObject(receipt);
      expect(await takings()).toBe(amount);
    });
  });

  it("loses no payment when `serve` is killed during settlement", async () => {
    const [folder, port, entry] = [scratch(), await freePort(), await rig.settings()];
    const url = `http://127.0.0.1:${port}`;
    const config = join(folder, "config.json");
    writeFileSync(join(folder, "products.csv"), "sku,title,price,cost\nBOOK,A book,20.00,5.00\n");
    writeFileSync(
      config,
      JSON.stringify(testConfig(url, { catalog: "products.csv", checkout: [entry] })),
    );
    const args = [CLI, "serve", "--config", config, "--port", String(port), "--data", folder];
    const serve = () => startNode(args, /listening/);

    const server = await serve();
    const { signPayment, receipt, amount, status } = await acceptedOffer(rig, url, "BOOK");
    const pay = await signPayment();
    rig.facilitator.hooks.settle = (proceed) => proceed().finally(() => server.stop("SIGKILL"));
    await expect(pay()).rejects.toThrow("fetch failed");
    await serve();
    expect(await (await pay()).json()).toMatchObject(receipt);
    expect([await status(), await rig.balanceOf(entry.pay_to)]).toEqual(["redeemed", amount]);
  });
});
