import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { storeFetch } from "../../src/buyer/client/transport.js";
import { Mandate } from "../../src/buyer/mandate/mandate.js";
import { StoreDirectory, searchListings } from "../../src/buyer/purchase/stores.js";
import { openScoreFile, readDirectory, readMandate } from "../../src/cli/buyer/files.js";
import { buyerFiles } from "../support/buyer.js";

const YAML = `items:
  - gtin: 0036000291452
    quantity: 100
target: 2200.10
walk_away: 2500
currency: usd
deliver_by: 2027-01-08
`;

/** Neither of its fetches opens a connection. */
function fakeNetwork(body = "", named: string[] = []) {
  const answer = async () => new Response(body);
  return { fetch: vi.fn(answer), fetchPublic: vi.fn(answer), named: new Set(named) };
}

describe("a mandate", () => {
  it("keeps a GTIN's zeros and an amount's digits, and reads back as it was saved", async () => {
    const mandate = await readMandate(buyerFiles().file("m.yaml", YAML));
    expect(mandate).toMatchObject({
      items: [{ gtin: "0036000291452", quantity: 100 }],
      target: "2200.10",
      currency: "USD",
    });
    expect(Mandate.parse(JSON.parse(JSON.stringify(mandate)))).toEqual(mandate);
  });

  it("takes a concession as a fraction or as a percentage", async () => {
    const read = async (rate: string) =>
      (await readMandate(buyerFiles().file("m.yaml", `${YAML}concession: ${rate}`))).concession;
    expect(await Promise.all(["0.3", "0.07", "0.5%"].map(read))).toEqual(["30%", "7%", "0.5%"]);
    await expect(read("30")).rejects.toThrow("such as 25%");
  });

  it.each([
    "2027/02/13",
    "2027-2-13",
    "2027. 2. 13.",
    "20270213",
    "2027年2月13日",
    "13/02/2027",
    "2/13/2027",
    "13.2.2027",
    "13 Feb 2027",
    "13th of February, 2027",
    "Saturday, February 13, 2027",
    "2027-02-13T23:30:00-08:00",
  ])("takes %s for the one day that it can mean", async (day) => {
    const file = buyerFiles().file("m.yaml", YAML.replace("2027-01-08", day));
    expect((await readMandate(file)).deliver_by).toBe("2027-02-13");
  });

  it.each(["2,500", "$2,500.00", "2500,00"])("reads the amount %s", async (amount) => {
    const file = buyerFiles().file("m.yaml", YAML.replace("2500", amount));
    expect((await readMandate(file)).walk_away).toBe("2500.00");
  });

  it.each([
    ["2027-01-08", "2027/02/30", /:7: deliver_by must be a date/],
    ["2027-01-08", "13/02/27", /:7: deliver_by must be a date/],
    ["2027-01-08", "Monday 8 Jan 2027", /:7: deliver_by names the wrong weekday.*Friday/],
    ["2500", "€2500", /:5: walk_away must be in USD/],
    ["2500", "2.500", /:5: walk_away could mean thousands or decimals/],
    ["2500", "2100", /:4: target must not be above walk_away/],
    ["walk_away", "walkaway", /:5: walkaway is not a known key/],
    ["2027-01-08", "01/08/2027", /:7: deliver_by must be a date written as/],
    ["gtin: 0036000291452", "brand: Acme", /:2: items\[0\] needs a gtin, an mpn or a sku/],
    ["100", "1.000", /:3: items\[0\].quantity must be a whole number/],
    ["usd", "usd\nallowance: 90", /:7: allowance must be/],
    ["usd", "XYZ", /:6: currency must be an ISO 4217 code/],
  ])("with %s written as %s names the line and the cause", async (from, to, fault) => {
    const file = buyerFiles().file("m.yaml", YAML.replace(from, to));
    await expect(readMandate(file)).rejects.toThrow(fault);
  });
});

describe("a directory", () => {
  it.each([
    "# suppliers\r\na.example\r\n\r\nhttps://b.example/?ref=list # new\r\n",
    '["a.example", "https://b.example"]',
    "stores:\n  - domain: a.example\n    name: A\n  - url: https://b.example/\n",
  ])("is read from %j", async (text) => {
    const listings = await readDirectory(buyerFiles().file("stores", text), fakeNetwork());
    expect(listings.map(({ store }) => store)).toEqual(["https://a.example", "https://b.example"]);
  });

  it.each([
    ["a.example/de/", "https://a.example/de"],
    ["https://a.example/de/.well-known/agent-offers.json", "https://a.example/de"],
    ["https://a.example/llms.txt", "https://a.example"],
    ["localhost:8787", "http://localhost:8787"],
    ["127.0.0.1:443", "http://127.0.0.1:443"],
    ["https://localhost:8787", "https://localhost:8787"],
  ])("knows %s as %s", async (written, store) => {
    const file = buyerFiles().file("stores", [written]);
    expect(await readDirectory(file, fakeNetwork())).toEqual([{ store, about: "" }]);
  });

  it("reads a null as no text", async () => {
    const file = buyerFiles().file("stores", [
      { domain: "a.example", name: null, tagline: "Hats" },
    ]);
    expect(await readDirectory(file, fakeNetwork())).toEqual([
      { store: "https://a.example", about: "Hats" },
    ]);
  });

  it("names the line of a bad entry", async () => {
    const file = buyerFiles().file("stores", "a.example\nftp://b.example\n");
    await expect(readDirectory(file, fakeNetwork())).rejects.toThrow(/:2: .*needs a url/);
  });

  it("from another machine cannot name this one", async () => {
    const network = fakeNetwork("a.example\nhttp://localhost:8787\n");
    const listings = await readDirectory("https://list.example/stores", network);
    expect(listings.map(({ store }) => store)).toEqual(["https://a.example"]);
  });
});

it("calls a private address only if the person typed it", async () => {
  const [shop, intranet] = ["https://shop.example", "https://supplies.internal"];
  const network = fakeNetwork("", [intranet]);
  for (const url of [intranet, "http://localhost:8787", "http://shop.example"]) {
    await expect(storeFetch(shop, network)(url)).rejects.toThrow("so it is not called");
  }
  expect([network.fetch.mock.calls, network.fetchPublic.mock.calls]).toEqual([[], []]);
  await storeFetch(shop, network)(`${shop}/a`);
  await storeFetch(intranet, network)(`${intranet}/b`);
  expect(network.fetchPublic.mock.calls).toMatchObject([[`${shop}/a`, { allowPrivate: false }]]);
  expect(network.fetch.mock.calls.map(([url]) => String(url))).toEqual([`${intranet}/b`]);
});

it("shares scores through their file, and leaves a damaged one alone", () => {
  const { file } = buyerFiles();
  const path = file("scores.json", {});
  const warn = vi.fn();
  const [one, two] = [openScoreFile(path, warn), openScoreFile(path, warn)];
  one.record("https://a.example", "proof_failed");
  two.record("https://a.example/de", "proof_failed");
  expect(openScoreFile(path, warn).of("https://a.example")).toBeCloseTo(0.245);
  file("scores.json", "{");
  expect(() => openScoreFile(path, warn)).toThrow("Mend it or delete it");
  one.record("https://a.example", "handoff_matched");
  expect([warn.mock.calls.length, readFileSync(path, "utf8")]).toEqual([1, "{"]);
});

it("reads a mandate, a directory and scores by their byte order mark, and guesses no encoding", async () => {
  const saved = (bytes: Uint8Array) => {
    const path = buyerFiles().file("saved", "");
    writeFileSync(path, bytes);
    return path;
  };
  const utf16 = (text: string) => saved(Buffer.from(`\ufeff${text}`, "utf16le"));
  const mandate = YAML.replace("gtin: 0036000291452", "sku: Café");
  expect((await readMandate(utf16(mandate))).items).toEqual([{ sku: "Café", quantity: 100 }]);
  expect(await readDirectory(utf16("a.example\r\n"), fakeNetwork())).toEqual([
    { store: "https://a.example", about: "" },
  ]);
  const scores = openScoreFile(utf16('{"https://a.example":0.9}'), vi.fn());
  expect(scores.of("https://a.example")).toBe(0.9);
  await expect(readMandate(saved(Buffer.from(mandate, "latin1")))).rejects.toThrow(
    "line 2 is not UTF-8. Save the file as UTF-8.",
  );
});

it("a search keeps the stores that nothing describes, after those that match", () => {
  const listings = StoreDirectory.parse([
    "bare.example",
    { domain: "teas.example", tagline: "Loose leaves" },
    { domain: "home.example", sample_products: ["Cordless vacuum"] },
  ]);
  const found = (query?: string) => searchListings(listings, query).map(({ store }) => store);
  expect(found("Vacuum")).toEqual(["https://home.example", "https://bare.example"]);
  expect(found("bare")).toEqual(["https://bare.example"]);
  expect(found()).toHaveLength(3);
});
