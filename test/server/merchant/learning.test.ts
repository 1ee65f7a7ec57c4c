import { describe, expect, it, vi } from "vitest";
import { addDays, dayOf } from "../../../src/lib/time.js";
import { impactSentence } from "../../../src/server/merchant/impact.js";
import { type Json, scratch, TOKEN, testStore } from "../../support/gateway.js";
import { CLI, runNode } from "../../support/process.js";
import { ask, idOf, signedIn } from "./support.js";
import { EVERYTHING, trialShop } from "./trials.js";

describe("the impact", () => {
  it("goes from not measurable, through too early, to a verdict with its interval", async () => {
    const { store, trade } = await trialShop("eager");
    const page = async (path: string) => (await (await signedIn(store)).get(path)).text;
    expect((await ask(store, "/impact")).body).toEqual({
      verdict: "not_measurable",
      obstacle: "no_orders",
      currency: "USD",
      summary: expect.stringContaining("has reported no orders"),
    });
    expect(await page("")).toMatch(/<h2>Going live.*?<\/section><section[^>]*><h2>Do offers pay/);

    await trade(3);
    expect((await ask(store, "/impact")).body).toMatchObject({
      verdict: "too_early",
      summary: expect.stringMatching(/too early.*about \d+ more/),
    });

    await trade(17);
    const { body } = await ask(store, "/impact");
    const { estimate, low, high } = body.extra_profit;
    expect(body.verdict).toBe("pays");
    expect([0 < +low, +low < +estimate, +estimate < +high]).toEqual([true, true, true]);
    expect(body.summary).toContain(`about ${estimate} USD more`);
    expect(body.series.at(-1)).toMatchObject(body.extra_profit);
    expect(body.groups).toContainEqual(
      expect.objectContaining({ group: "Lamps", verdict: "pays" }),
    );
    expect(await page("")).toMatch(/Offers pay: in \d+ days.*<polyline/);
    expect(await page("/learning")).toContain("&lt;b&gt;Rugs");

    const day = addDays(dayOf(store.now()), -2);
    const { series } = (await ask(store, `/impact?from=${day}&to=${day}`)).body;
    expect(series).toMatchObject([{ day }]);
  });

  it("gives a loss as a plain amount, with the smaller end of its range first", () => {
    const extra_profit = { estimate: "-50.00", low: "-90.00", high: "-10.00" };
    const finding = { verdict: "costs", extra_profit, days: 9, lines: 99, profit: "1" } as const;
    expect(impactSentence(finding, (amount) => `$${amount}`)).toMatch(
      /about \$50.00 less .* between \$10.00 and \$90.00\.$/,
    );
  });

  it("names a wrong day, and leaves the overview standing if it fails", async () => {
    const store = await testStore();
    for (const [query, field] of [
      ["from=2027-02-30", "from"],
      ["from=2027-02-02&to=2027-02-01", "to"],
    ]) {
      expect((await ask(store, `/impact?${query}`)).body.errors).toMatchObject([{ field }]);
    }
    vi.spyOn(store.gateway.current().learning, "impact").mockRejectedValue(new Error("disk full"));
    const { text } = await (await signedIn(store)).get("");
    expect(text).toMatch(/could not be worked out just now.*Margin kept/);
  });

  it("is in a command", async () => {
    const { store, trade } = await trialShop("adaptive", { listen: true });
    await trade(3);
    const env = { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN };
    const run = (...args: string[]) =>
      runNode([CLI, "impact", "--url", store.url, ...args], { cwd: scratch(), env });
    const [words, json, wrong] = await Promise.all([run(), run("--json"), run("--to", "Monday")]);
    expect(words.stdout).toMatch(/^It is too early.*The store is learning/s);
    expect(JSON.parse(json.stdout)).toEqual((await ask(store, "/impact")).body);
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining("to: must be a date") });
  });
});

describe("the learning", () => {
  it("says that it is waiting, and has nothing to freeze until it learns", async () => {
    const { store } = await trialShop("adaptive");
    expect((await ask(store, "/learning")).body).toMatchObject({
      mode: "waiting",
      waiting_for: "orders",
      control: 0,
      groups: [{ today: [{ tactic: "balanced", share: 1 }] }],
    });
    expect((await store.merchant("/learning/freeze")).status).toBe(422);
    const merchant = await signedIn(store);
    expect((await merchant.get("/learning")).text).not.toContain("Freeze");
    expect((await merchant.get("")).text).toContain("Until then the store haggles as balanced");
    expect(
      (await merchant.get(`/negotiations/${idOf(await store.offer(EVERYTHING))}`)).text,
    ).toContain("nothing to learn from yet");
  });

  it("is explained on each timeline, and can be frozen and reset", async () => {
    const { store, trade } = await trialShop("adaptive");
    await trade(5);
    const merchant = await signedIn(store);
    const id = idOf(await store.offer(EVERYTHING));
    const lines: Json[] = (await ask(store, `/negotiations/${id}`)).body.timeline[0].offer.lines;
    const control = lines.filter(({ terms }) => terms.why === "control");
    expect(new Set(control.map((line) => line.lowest_offer))).toEqual(new Set(["100.00"]));
    expect((await merchant.get(`/negotiations/${id}`)).text).toMatch(
      new RegExp(`Terms for ${control[0].title},[^<]*: sell at list price. [^<]*control group`),
    );

    const mode = async () => (await ask(store, "/learning")).body.mode;
    for (const _ of ["once", "twice"]) await merchant.submit("/learning/freeze");
    expect(await mode()).toBe("frozen");
    expect((await store.merchant("/learning/unfreeze")).body.mode).toBe("learning");
    expect((await store.merchant("/learning/freeze")).body.mode).toBe("frozen");
    expect((await merchant.get("/learning")).text).toContain("The best guess is to give");

    await merchant.submit("/learning/reset");
    expect(await mode()).toBe("learning");
    expect((await merchant.get("/learning")).text).toContain("You have reset it");
    await trade(1);
    const { text } = await (await signedIn(store)).get("/learning");
    expect(text).toContain("Nothing has been learnt yet");
    expect(text).not.toMatch(/You have reset it|best guess/);
  });
});
