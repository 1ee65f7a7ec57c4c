import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { refuse } from "../../src/protocol/problems.js";
import { problemResponse } from "../../src/protocol/respond.js";
import {
  buyerFiles,
  CLI,
  GTIN,
  helmetStores,
  MANDATE,
  REVIEWED,
  serve,
  start,
} from "../support/buyer.js";
import { testStore } from "../support/gateway.js";

it("buys 100 helmets from the cheaper store that delivers by Friday, after a yes", async () => {
  const { bravo, urls, counts } = await helmetStores();
  const buy = start(["buy", ...buyerFiles().args, ...urls]);
  const total = await buy.printed(/Accept ([\d.]+) USD at \S+ \[y\/N\]/);
  expect(counts("accept")).toEqual([0, 0, 0]);

  const { code, stdout } = await buy.answer("y\n");
  expect(code).toBe(0);
  expect(stdout).toMatch(/\(Charlie\)\n.*delivers on Monday .* after the deadline of Friday/);
  expect(stdout).toMatch(/\(Alpha\)\n.*USD more than the best/);
  expect(stdout).toContain(`Recommended: ${bravo.url}`);
  expect(stdout).toContain("THIS PRICE WAS SET BY AN ALGORITHM");
  expect(counts("accept")).toEqual([0, 1, 0]);
  expect(counts("reject")).toEqual([1, 0, 1]);

  const { body } = await bravo.merchant("/redemptions", {
    code: /Code: +(\S+)/.exec(stdout)?.[1],
    order_id: "1",
    currency: "USD",
    lines: [{ sku: "B/2", quantity: 100, unit_price: "24.80" }],
  });
  expect(body.discount).toBe((2480 - Number(total)).toFixed(2));
});

it("takes the end of input as a no", async () => {
  const { urls, counts } = await helmetStores();
  const { stdout } = await start(["buy", ...buyerFiles().args, ...urls]).answer();
  expect(stdout).toContain("Nothing was accepted.");
  expect([counts("accept"), counts("reject")]).toEqual([
    [0, 0, 0],
    [1, 1, 1],
  ]);
});

it("with --json and a directory that lists a broken store, recommends and accepts nothing", async () => {
  const { bravo, urls, counts } = await helmetStores();
  const broken = await serve(() => new Response("down", { status: 500 }));
  const directory = await serve(() => Response.json({ stores: [broken, ...urls] }));
  const buy = start(["buy", ...buyerFiles().args, "--json", "--directory", directory]);
  const { code, stdout } = await buy.answer("y\n");
  const { recommended, stores, trace } = JSON.parse(stdout);
  expect([code, recommended.store]).toEqual([0, bravo.url]);
  expect(stores[0].lost_because).toEqual(["The store cannot be reached."]);
  const offers = trace.filter(({ event, store }) => event === "offer" && store === bravo.url);
  expect(offers.at(-1).evidence.total).toBe(recommended.total);
  expect(counts("accept")).toEqual([0, 0, 0]);
});

describe("when the best offer's Accept fails", () => {
  const QUESTION = /Accept [\d.]+ USD at (\S+)\? \[y\/N\]/;
  type Answer = (pass: () => Promise<Response>) => Response | Promise<Response>;
  const down = () => new Response("down", { status: 500 });
  const lost: Answer = (pass) => pass().then(down);

  async function failing(answer: Answer) {
    const stores = await helmetStores();
    const { gateway } = stores.bravo;
    const pass = gateway.fetch;
    gateway.fetch = async (request) =>
      request.url.endsWith("/accept") ? answer(() => pass(request)) : pass(request);
    const buy = start(["buy", ...buyerFiles().args, ...stores.urls]);
    expect(await buy.printed(QUESTION)).toBe(stores.bravo.url);
    return { ...stores, buy };
  }

  it.each<[string, Answer, string]>([
    [
      "is refused",
      () => problemResponse(refuse("item_unavailable", "Sold.")),
      "There is no order at",
    ],
    ["never arrives", down, "There is no order at"],
    ["arrives, but its answer is lost", lost, "The Accept may have reached"],
  ])("as it %s, says what is known and asks about the runner-up", async (_, answer, known) => {
    const { alpha, bravo, charlie, buy } = await failing(answer);
    buy.type("y\n");
    await buy.printed(/Recommended: .*Alpha[\s\S]*THIS PRICE WAS SET BY AN ALGORITHM/);
    expect(await buy.printed(QUESTION)).toBe(alpha.url);
    expect(alpha.count("accept")).toBe(0);

    const { code, stdout, stderr } = await buy.answer("y\n");
    expect(stderr).toMatch(new RegExp(`^${known} ${bravo.url}`));
    expect(stdout).toMatch(new RegExp(`Accepted \\S+ USD at ${alpha.url}`));
    expect([code, alpha.count("accept"), charlie.count("reject")]).toEqual([0, 1, 1]);
  });

  it("takes no earlier yes for the runner-up, and rejects the rest", async () => {
    const { counts, buy } = await failing(lost);
    const { code, stdout } = await buy.answer("y\ny\n");
    expect(stdout).not.toContain("Nothing was accepted");
    // The second Accept asks for the checkout of the first, which the store says that it took.
    expect([code, counts("accept"), counts("reject")]).toEqual([1, [0, 2, 0], [1, 1, 1]]);
  });

  it("finds the order, if only the first answer was lost", async () => {
    let calls = 0;
    const { bravo, buy } = await failing((pass) => (calls++ === 0 ? lost(pass) : pass()));
    const { code, stdout } = await buy.answer("y\n");
    expect([code, stdout]).toEqual([0, expect.stringMatching(`Accepted .+ at ${bravo.url}`)]);
  });
});

it("exits with 2 when every last offer is above the walk-away", async () => {
  const { urls } = await helmetStores();
  const { args } = buyerFiles({ ...MANDATE, target: 1500, walk_away: 1600 });
  const { code, stdout } = await start(["buy", ...args, ...urls]).answer("y\n");
  expect([code, stdout]).toEqual([2, expect.stringContaining("No deal is possible")]);
});

it("stops before any request when the deadline has passed", async () => {
  const { alpha } = await helmetStores();
  const { args } = buyerFiles({ ...MANDATE, deliver_by: "2020-01-03" });
  const { code, stderr } = await start(["buy", ...args, alpha.url]).answer();
  expect([code, alpha.received]).toEqual([1, []]);
  expect(stderr).toBe(
    "No deal is possible: the mandate's deliver_by, Friday 2020-01-03, has passed.\n",
  );
});

it("stops before any request when the wallet cannot be used", async () => {
  const { alpha } = await helmetStores();
  const env = { AGENT_OFFERS_WALLET_KEY: "0x12" };
  const buy = start(["buy", ...buyerFiles().args, alpha.url], CLI, env);
  const { code, stderr } = await buy.answer("y\n");
  expect([code, alpha.received]).toEqual([1, []]);
  expect(stderr).toContain("64 hex digits");
});

it("tells apart two stores mounted on one origin, one of them listed in a file", async () => {
  const mounted = new Map();
  const origin = await serve((request) => {
    const store = mounted.get(new URL(request.url).pathname.split("/")[1]);
    return store?.gateway.fetch(request) ?? new Response(null, { status: 404 });
  });
  for (const [path, price] of Object.entries({ east: 2400, west: 2100 })) {
    const settings = { store: { url: `${origin}/${path}`, lead_time: "1d" } };
    const products = [{ sku: path, title: "Helmet", gtin: GTIN, price }];
    mounted.set(path, await testStore({ settings, products }));
  }
  const { args, file } = buyerFiles();
  const buy = start(["buy", ...args, `${origin}/east/`, file("suppliers", `${origin}/west`)]);
  const { code, stdout } = await buy.answer("y\n");
  expect(stdout).toMatch(/Not \S+\/east .*\n.*more than the best/);
  expect(stdout).toMatch(/Accepted \S+ USD at \S+\/west\./);
  expect(code).toBe(0);
});

describe("while a merchant reviews the last bid", () => {
  it("--wait takes up the offer that the merchant makes", async () => {
    const { alpha } = await helmetStores({ policy: REVIEWED });
    const buy = start(["buy", ...buyerFiles().args, "--wait", "60", alpha.url]);
    await expect
      .poll(() => buy.output.stderr, { timeout: 30_000 })
      .toContain("Waiting up to 60 s.");
    await alpha.approveReview(240_000);
    const { code, stdout } = await buy.answer("y\n");
    expect(stdout).toMatch(/review +2400.00 USD[\s\S]*Accepted 2400.00 USD/);
    expect(code).toBe(0);
  });

  it.each([
    [[], "--wait SECONDS waits for the answer."],
    [["--wait", "1"], "Waiting up to 1 s."],
  ])("with %j and no answer, says so and ends with no deal", async (wait, said) => {
    const { alpha } = await helmetStores({ policy: REVIEWED });
    const buy = start(["buy", ...buyerFiles().args, ...wait, alpha.url]);
    const { code, stdout, stderr } = await buy.answer("y\n");
    expect(stderr).toContain(said);
    expect(stdout).toContain("No deal so far");
    expect([code, alpha.count("accept"), alpha.count("reject")]).toEqual([2, 0, 1]);
  });

  it("--wait does not let the best offer in hand expire", async () => {
    const { alpha } = await helmetStores({ policy: REVIEWED });
    const { bravo } = await helmetStores({ policy: { max_discount: "7%", offer_ttl: "2min" } });
    const buy = start(["buy", ...buyerFiles().args, "--wait", "3600", alpha.url, bravo.url]);
    const { stderr } = await buy.answer("y\n");
    expect(stderr).toContain("as the best offer expires soon after");
    expect(bravo.count("accept")).toBe(1);
  });
});

it("runs as the example", async () => {
  const example = fileURLToPath(new URL("../../examples/helmets/run.mjs", import.meta.url));
  const { code, stdout } = await start([], example).answer("y\n");
  expect(stdout).toMatch(/\(Charlie Works\)\n.*delivers on Monday/);
  expect(stdout).toMatch(/Recommended: .*Bravo Safety Supply[\s\S]*Code: /);
  expect(code).toBe(0);
});
