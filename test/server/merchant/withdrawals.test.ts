import { expect, it } from "vitest";
import { MINUTE } from "../../../src/lib/time.js";
import { AGENT, OTHER_AGENT, type Send, testStore } from "../../support/gateway.js";
import { buy, idOf, signedIn } from "./support.js";

async function setUp() {
  const store = await testStore();
  const merchant = await signedIn(store);
  /** Submits a form, and gives the page that it leads to. */
  async function press(path: string, fields = {}) {
    const { headers } = await merchant.submit(path, fields);
    return (await merchant.get(store.url + headers.get("location"))).text;
  }
  const status = async (offer: object, how?: Send) => (await store.get(offer, how)).body.status;
  return { store, merchant, press, status };
}

it("withdraws one offer on its page, and claims nothing on a second click", async () => {
  const { store, merchant, press } = await setUp();
  const page = `/negotiations/${idOf(await store.offer())}`;
  expect((await merchant.get(page)).text).toContain("Withdraw this offer");
  const after = await press(`${page}/withdraw`);
  expect(after).toContain("Withdrawn. ");
  expect(after).toContain("You withdrew the offer");
  expect(after).not.toContain("Withdraw this offer");
  expect(await press(`${page}/withdraw`)).toContain("Nothing was left to withdraw");
});

it("does not say that an offer was withdrawn if it was paid first", async () => {
  const { store, press } = await setUp();
  const offer = await store.offer();
  await buy(store, offer);
  const page = await press(`/negotiations/${idOf(offer)}/withdraw`);
  expect(page).toContain("Nothing was left to withdraw");
  expect(page).not.toContain("Withdrawn");
});

it("shows the count before it withdraws, and reads a typed time as UTC", async () => {
  const { store, merchant, press, status } = await setUp();
  const early = await store.offer();
  store.advance(10 * MINUTE);
  const since = new Date(store.now() - MINUTE).toISOString().slice(0, 16);
  const late = await store.offer({}, { agent: OTHER_AGENT });

  for (const [query, words] of [
    ["all=true", "There are 2 live offers."],
    ["agent=agent.example", "There is 1 live offer to agent.example."],
    ["sku=FILTER", "There is no live offer for the SKU FILTER."],
    [`since=${since}`, "There is 1 live offer made since"],
    ["since=yesterday", "must be a time"],
  ]) {
    expect((await merchant.get(`/withdrawals?${query}`)).text).toContain(words);
  }
  expect((await merchant.submit("/withdrawals/confirm")).status).toBe(400);
  expect(await status(late, { agent: OTHER_AGENT })).toBe("open");

  expect(await press("/withdrawals/confirm", { since })).toContain("Withdrawn. ");
  expect([await status(early), await status(late, { agent: OTHER_AGENT })]).toEqual([
    "open",
    "expired",
  ]);
});

it("offers a withdrawal after a pause and after a block", async () => {
  const { press } = await setUp();
  expect(await press("/pause")).toContain("/withdrawals?all=true");
  expect(await press("/agents/block", { agent: AGENT.url })).toContain(
    `/withdrawals?agent=${encodeURIComponent(AGENT.url)}`,
  );
});

it("withdraws the offers below the limits with one button on the Health page", async () => {
  const { store, merchant, press, status } = await setUp();
  const old = await store.offer();
  await store.reconfigure({ policy: { max_discount: "0%" } });
  const fresh = await store.offer();
  const { text } = await merchant.get("/health");
  expect(text).toContain("1 live offer is below the limits");
  expect(text).toContain("/health/withdraw");
  expect(await press("/health/withdraw")).not.toContain("/health/withdraw");
  expect([await status(old), await status(fresh)]).toEqual(["expired", "open"]);
});

it("keeps offers below the limits in front of the merchant until they are withdrawn", async () => {
  const { store, merchant, press } = await setUp();
  await store.offer();
  await store.reconfigure({ policy: { max_discount: "0%" } });
  for (const path of ["", "/negotiations", "/reviews", "/agents", "/notices"])
    expect((await merchant.get(path)).text, path).toContain("1 live offer is below your limits.");
  const form = { below_limits: "true", once: "one showing of the page" };
  for (const _click of [1, 2])
    expect(await press("/withdrawals/confirm", form)).toContain("Withdrawn. ");
  expect((await merchant.get("")).text).not.toContain("below your limits");
});
