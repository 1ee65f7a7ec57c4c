import { expect, it, onTestFinished } from "vitest";
import { anvil, startChain } from "../support/chain.js";
import { dataUri, deployRegistries, registrationFile } from "../support/chain-registry.js";
import { AGENT } from "../support/gateway.js";
import { testWorker } from "../support/worker.js";

it.skipIf(!anvil)(
  "reads an agent's rating in the built Worker",
  async () => {
    const chain = await startChain();
    onTestFinished(() => chain.stop());
    const registry = await deployRegistries(chain);
    const id = await registry.register(dataUri(registrationFile(AGENT.url)));
    await registry.rate(id, 90);
    const worker = await testWorker({
      products: [{ sku: "A", title: "A", price: 10_000, cost: 1000, available: true, tags: [] }],
      settings: {
        identity: { reputation: { erc8004: registry.settings } },
        policy: {
          rules: [{ name: "rated", when: { min_reputation: 0.8 }, opening_discount: "10%" }],
        },
      },
      outside: (request) =>
        request.url.startsWith(chain.url) ? fetch(request) : Response.json(registry.claim(id)),
    });
    const total = async () =>
      (await worker.post("", { items: [{ sku: "A", quantity: 1 }] })).body.total;
    await expect.poll(total, { timeout: 20_000 }).toBe("90.00");
  },
  120_000,
);
