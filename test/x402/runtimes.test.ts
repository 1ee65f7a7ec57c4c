import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { connect } from "../../src/client.js";
import { anvil } from "../support/chain.js";
import { DOLLAR, type PaymentsRig, startPayments } from "../support/chain-x402.js";
import { AGENT, scratch, testConfig } from "../support/gateway.js";

/** The checkout alone, over one offer of 12.50 that is kept in memory. */
const WORKER = `
  import { checkConfig } from "./config/parse.js";
  import { x402Platform } from "./x402.js";
  const intent = { reference: "r", offerId: "o", kind: "x402", currency: "USD", total: 1250, expiresAt: 9e12 };
  let payment;
  const keep = (confirmed) => async (_, made) => ((payment = { ...made, confirmed }), { ok: true });
  const payments = { find: async () => ({ intent, payable: true, payment }), hold: keep(false), confirm: keep(true) };
  export default {
    fetch(request, env) {
      const config = checkConfig(env.CONFIG);
      const { checkout } = x402Platform(config.checkout[0], { config, secrets: {}, fetch, now: Date.now, log() {} });
      return checkout.fetch(request, { path: "/r", payments });
    },
  };`;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

describe.skipIf(!anvil)("x402 in its runtimes", () => {
  let rig: PaymentsRig;
  beforeAll(async () => {
    rig = await startPayments();
  });
  afterAll(() => rig.stop());

  it("settles on workerd", async () => {
    const resolveDir = fileURLToPath(new URL("../../src", import.meta.url));
    const stdin = { contents: WORKER, resolveDir };
    const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
    const entry = await rig.settings();
    const worker = new Miniflare({
      cf: false,
      modules: [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }],
      compatibilityDate: "2026-04-01",
      bindings: { CONFIG: testConfig("https://shop.example", { checkout: [entry] }) },
    });
    onTestFinished(() => worker.dispose());

    const answer = await (await rig.payer()).paying(fetch)(String(await worker.ready));
    expect(await answer.json()).toMatchObject({ type: "Receipt", total: "12.50" });
    expect(await rig.balanceOf(entry.pay_to)).toBe((25n * DOLLAR) / 2n);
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

    async function serve() {
      const args = ["serve", "--config", config, "--port", String(port), "--data", folder];
      const child = spawn(process.execPath, ["--import", "tsx", "src/cli/main.ts", ...args], {
        stdio: "ignore",
      });
      const exited = once(child, "exit");
      const kill = async () => {
        child.kill("SIGKILL");
        await exited;
      };
      onTestFinished(kill);
      const health = async () => (await fetch(`${url}/agent-offers/health`)).status;
      await expect.poll(health, { timeout: 40_000 }).toBe(200);
      return kill;
    }

    const kill = await serve();
    const client = await connect(url, { key: AGENT.key, agent: AGENT.url });
    const offer = await client.requestOffer({ items: [{ sku: "BOOK", quantity: 1 }] });
    const { handoff } = await client.accept(offer);
    const [terms] = (await (await fetch(handoff.url)).json()).accepts;
    const payment = await (await rig.payer()).sign(terms);
    const pay = () =>
      fetch(handoff.url, { headers: { "PAYMENT-SIGNATURE": btoa(JSON.stringify(payment)) } });

    rig.facilitator.hooks.settle = (proceed) => proceed().finally(kill);
    await expect(pay()).rejects.toThrow("fetch failed");
    await serve();
    expect(await (await pay()).json()).toMatchObject({ type: "Receipt", total: offer.total });
    expect((await client.getOffer(offer.offer_id)).status).toBe("redeemed");
    expect(await rig.balanceOf(entry.pay_to)).toBe(BigInt(terms.amount));
  });
});
