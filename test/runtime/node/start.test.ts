import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openGateway } from "../../../src/runtime/node/open.js";
import { PRODUCTS, scratch, testConfig } from "../../support/gateway.js";

const named = (name: string) =>
  JSON.stringify(testConfig("https://shop.example", { store: { name } }));

test.each([
  ["a new configuration", named("New"), "New", ["configuration_loaded"]],
  ["the same one", named("Old"), "Old", []],
  ["a broken one", "store: [", "Old", ["configuration_refused"]],
])("%s, saved while the database opens, is not missed", async (_, text, name, expected) => {
  const data = scratch();
  const config = join(data, "shop.json");
  writeFileSync(config, named("Old"));
  const events: string[] = [];
  const { gateway, close } = await openGateway({
    config,
    data,
    catalog: { get: async () => PRODUCTS, search: async () => ({ products: PRODUCTS }) },
    log: (_, event) => events.push(event),
    env: {
      get DATABASE_URL() {
        writeFileSync(config, text);
        return undefined;
      },
    },
  });
  onTestFinished(close);
  expect([gateway.current().config.store.name, events]).toEqual([name, expected]);
});
