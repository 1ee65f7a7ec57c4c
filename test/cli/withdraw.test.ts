import { expect, it } from "vitest";
import { scratch, TOKEN, testStore } from "../support/gateway.js";
import { CLI, runNode } from "../support/process.js";

it("counts, withdraws, and refuses to guess which offers are meant", async () => {
  const store = await testStore({ listen: true });
  const offer = await store.offer();
  const options = { cwd: scratch(), env: { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN } };
  const run = (...args: string[]) =>
    runNode([CLI, "withdraw", "--url", store.url, ...args], options);

  const [none, twice, zoneless, counted] = await Promise.all([
    run(),
    run("--sku", "FILTER", "--sku", "V15"),
    run("--since", "2020-01-04T09:00"),
    run("--all", "--dry-run"),
  ]);
  expect(none).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("exactly one of --offer"),
  });
  expect(twice).toMatchObject({ code: 1, stderr: expect.stringContaining("Give one") });
  expect(zoneless).toMatchObject({ code: 1, stderr: expect.stringContaining("must be a time") });
  expect(counted.stdout).toBe(`Would withdraw 1 live offer at ${store.url}.\n`);
  expect((await store.get(offer)).body.status).toBe("open");

  expect((await run("--sku", "v15")).stdout).toMatch(/^Withdrew 0 .*\nA SKU must match exactly/);
  expect((await run("--sku", "V15")).stdout).toBe(`Withdrew 1 live offer at ${store.url}.\n`);
  expect((await store.get(offer)).body.status).toBe("expired");
});
