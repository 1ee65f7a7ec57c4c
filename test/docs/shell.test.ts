// Runs each page's shell examples in order, as a reader would. A new example runs unless it is listed here.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { TARBALL } from "../../src/cli/init/project.js";
import {
  AGENT,
  CHECKOUT_TOKEN,
  PRODUCTS,
  scratch,
  TOKEN,
  testConfig,
  testStore,
} from "../support/gateway.js";
import { freePort } from "../support/process.js";
import { examples } from "./pages.js";
import { HAS_SHELL, runShell } from "./shell.js";

/** Each is matched against `page: command`. */
const NOT_RUN = {
  "installs, or runs this repository's own scripts": /\bnpm |npx vitest/,
  "needs a platform; test/adapters/platforms has doubles":
    /^docs\/merchants\/(woocommerce|shopify|stripe)\.md/,
  "needs Cloudflare's tools": /npx wrangler/,
  "needs a PostgreSQL server": /^docs\/developers\/postgres\.md/,
  "needs a Worker or a second database; test/runtime/node/backups.test.ts has both":
    /agent-offers move /,
  "needs a key directory on a public host": /mcp --setup --agent|agent-offers agent --url/,
  "waits 30 seconds on fixed ports; test/tools/validator runs the fixture": /^conformance\//,
  "waits for a person or a host; test/cli runs the example": /^examples\/helmets\//,
};

const COMMANDS = examples("sh").flatMap(({ page, code }) =>
  code
    .split(/(?<!\\)\n/)
    .filter((command) => /^[^#]/.test(command))
    .map((command) => ({ page, command, line: `${page}: ${command}` })),
);
const RUN = COMMANDS.filter(({ line }) => !Object.values(NOT_RUN).some((rule) => rule.test(line)));

const CATALOG = "sku,title,price,cost,floor,stock\nV15,Cordless vacuum,649.00,400.00,561.37,25\n";
const SETTINGS = { chat: { enabled: true }, identity: { allow_private_hosts: true } };

/** The files that the pages take a reader to have. */
function readersFolder(url: string, script: string, more: Record<string, string> = {}) {
  const config = testConfig(url, { ...SETTINGS, catalog: "products.csv" });
  const mandate = examples("yaml").find(
    ({ page, code }) => page === "docs/merchants/start.md" && code.includes("walk_away"),
  );
  const key = JSON.stringify(AGENT.key);
  const files = {
    "products.csv": CATALOG,
    "products_export.csv": CATALOG,
    "export.csv": CATALOG,
    "orders.csv": `order_id,date,sku,quantity,unit_price\n7,${new Date().toISOString()},V15,1,599.00\n`,
    "costs.csv": "sku,cost,floor\nV15,410.00,570.00\n",
    "mandate.yaml": mandate.code,
    // `init` keeps a package that is there, and so needs no npm. test/cli has it pack one.
    [TARBALL]: "",
    [`edge/${TARBALL}`]: "",
    // These two commands write their own, and overwrite nothing.
    ...(!/ init (?!.*--dir)/.test(script) && { "agent-offers.yaml": stringify(config) }),
    ...(!/ keygen /.test(script) && { "agent-key.json": key, "keys/agent-key.json": key }),
    ...more,
  };
  const folder = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Puts a loopback address for each made-up shop. `init` only writes its addresses down. */
function pointedAt(url: string, script: string) {
  const shops = /(https:\/\/)?(offers\.)?(shop|alpha)\.example|http:\/\/127\.0\.0\.1:8787/g;
  return script.replace(/^(?!.* init ).*/gm, (line) => line.replace(shops, url));
}

async function runWithOwnGateway(script: string) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  // A reader gives `init` an address, and then lets in the agents on this machine.
  const filledIn = pointedAt(url, script).replace(
    /^.* init .*/m,
    `$& --url ${url}\necho "  allow_private_hosts: true" >> agent-offers.yaml`,
  );
  const tokens = {
    AGENT_OFFERS_MERCHANT_TOKEN: TOKEN,
    AGENT_OFFERS_CHECKOUT_TOKEN: CHECKOUT_TOKEN,
  };
  return runShell(filledIn, readersFolder(url, script), port, tokens);
}

/** For a page that takes a gateway to be running, with a deal made. */
async function runWithRunningGateway(script: string) {
  const secrets = { AGENT_OFFERS_CHECKOUT_TOKEN: CHECKOUT_TOKEN };
  // An import that removed the other products would be held.
  const products = /agent-offers import/.test(script) ? PRODUCTS.slice(0, 1) : PRODUCTS;
  const start = () => testStore({ listen: true, settings: SETTINGS, secrets, products });
  const store = await start();
  const offer = await store.offer();
  const { handoff } = (await store.accept(offer)).body;
  if (script.includes("chg_...")) {
    await store.proposeSettings({ ...SETTINGS, policy: { max_discount: "90%" } });
    await store.proposeProducts(PRODUCTS.slice(0, 1));
  }
  const { held_changes: held } = await store.health();
  const folder = readersFolder(store.url, script, {
    "agent-offers.json": (await store.send("GET", "/.well-known/agent-offers.json")).text,
    "bid.json": JSON.stringify({ id: crypto.randomUUID(), total: "600.00" }),
  });
  const filledIn = pointedAt(store.url, script)
    .replace("bravo.example", script.includes("bravo.example") ? (await start()).url : "")
    .replace(/chg_\.\.\./g, () => held.pop().id)
    .replace(/(?<="code": ")[^"]+/, handoff.code)
    .replace(/(?<=export AGENT_OFFERS_MERCHANT_TOKEN=).*/g, TOKEN);
  const variables = { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN, ...secrets };
  return runShell(filledIn, folder, new URL(store.url).port, variables);
}

it.each(Object.entries(NOT_RUN))("leaves out an example that %s", (_, rule) => {
  expect(COMMANDS.some(({ line }) => rule.test(line))).toBe(true);
});

describe.skipIf(!HAS_SHELL)("the shell examples", () => {
  it.each([...new Set(RUN.map(({ page }) => page))])("of %s succeed", async (name) => {
    const script = RUN.filter(({ page }) => page === name)
      .map(({ command }) => command)
      .join("\n");
    const run = /agent-offers serve/.test(script) ? runWithOwnGateway : runWithRunningGateway;
    const { code, output } = await run(script);
    expect(code, `${script}\n\n${output}`).toBe(0);
  });

  it("fail at a refusal, at a program that is not provided, and at any host's name", async () => {
    const store = await testStore({ listen: true, settings: SETTINGS });
    const { port } = new URL(store.url);
    for (const [command, cause] of [
      [`curl ${store.url}/agent-offers/merchant/health`, "401"],
      ["npm --version", "command not found"],
      [`agent-offers chat-entry http://localhost:${port} --categories home`, "only to 127.0.0.1"],
    ]) {
      const { code, output } = await runShell(`${command}\ntrue`, scratch(), port);
      expect([code === 0, output]).toEqual([false, expect.stringContaining(cause)]);
    }
  });
});
