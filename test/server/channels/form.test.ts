import { expect, it } from "vitest";
import { HOUR } from "../../../src/lib/time.js";
import { CHATGPT_SHAPES, shape } from "../../support/browser.js";
import { OTHER_AGENT, type Send, type StoreOptions, testStore } from "../../support/gateway.js";
import { everyTerm, REFERENCE } from "../../support/terms.js";

const FORM = "/agent-offers/offer";
const LABEL = "THIS PRICE WAS SET BY AN ALGORITHM USING YOUR PERSONAL DATA";
const LOOSE = shape(CHATGPT_SHAPES["2026, without the path"]);

async function visit(options?: StoreOptions) {
  const store = await testStore(options);
  const get = (path: string, how?: Send) => store.send("GET", path, undefined, how);
  async function post(path: string, fields: Record<string, string> = {}, how?: Send) {
    const answer = await store.send("POST", path, String(new URLSearchParams(fields)), how);
    return { ...answer, to: answer.headers.get("location") ?? "" };
  }
  async function token() {
    return /name="token" value="([^"]+)"/.exec((await get(`${FORM}?sku=V15`)).text)?.[1] ?? "";
  }
  const ask = async (fields = {}, how?: Send) =>
    post(FORM, { sku: "V15", token: await token(), ...fields }, how);
  return { store, get, post, token, ask };
}

it("shows an unsigned visitor the list price and how to get offers", async () => {
  const { get, ask } = await visit();
  for (const page of [
    await get(`${FORM}?sku=V15`, { agent: null }),
    await ask({}, { agent: null }),
  ]) {
    expect(page.status).toBe(200);
    expect(page.text.match(/\d+\.\d\d USD/g)).toEqual(["649.00 USD"]);
    expect(page.text).toContain("Web Bot Auth");
    expect(page.text).not.toContain("<form");
  }
});

it("says that an offer is withdrawn, and no longer shows its code", async () => {
  const { store, get, post, ask } = await visit();
  const offer = (await ask()).to;
  await post(`${offer}/accept`);
  expect((await get(offer)).text).toContain("discount code");
  await store.merchant("/withdrawals", { all: true });
  const { text } = await get((await post(`${offer}/accept`)).to);
  expect(text).toContain("The store has withdrawn this offer");
  expect(text).not.toContain("discount code");
});

it("takes a form sent twice as one message, and two buyers' forms as two", async () => {
  const { post, get, ask, token } = await visit();
  const fields = { sku: "V15", token: await token() };
  const offer = (await post(FORM, fields)).to;
  expect((await post(FORM, fields)).to).toBe(offer);
  expect((await ask()).to).not.toBe(offer);
  expect((await post(FORM, { ...fields, quantity: "2" })).status).toBe(303);
  expect((await ask({ token: "" })).to).not.toBe((await ask({ token: "" })).to);
  const elsewhere = { headers: { "sec-fetch-site": "cross-site" } };
  expect((await post(FORM, fields, elsewhere)).to).not.toBe(offer);

  const next = (await post(`${offer}/counter`, { total: "570" })).to;
  expect((await post(`${offer}/counter`, { total: "570" })).to).toBe(next);
  const stale = await post(`${offer}/counter`, { total: "580" });
  expect([stale.status, stale.text.includes(`href="${next}"`)]).toEqual([409, true]);
  expect((await get(next)).text).toContain("2 counter-offers left");
});

it("keeps the offer on the page when a bid is faulty or not lower", async () => {
  const { post, get, ask } = await visit();
  const offer = (await ask()).to;
  const faulty = await post(`${offer}/counter`, { total: "570.1234" });
  expect(faulty.status).toBe(400);
  const high = await get((await post(`${offer}/counter`, { total: "700" })).to);
  expect(faulty.text).toContain("more decimals than USD");
  expect(faulty.text).toContain('value="570.1234"');
  expect(high.text).toContain("Your bid of 700.00 USD was not below this offer");
  for (const { text } of [faulty, high]) {
    expect(text).toContain(LABEL);
    expect(text).toContain("3 counter-offers left");
  }
});

it("reads a bid as it was typed, says what it read, and sends none that is unclear", async () => {
  const { post, get, ask } = await visit();
  const offer = (await ask({ quantity: "2" })).to;
  expect((await get(offer)).text).not.toMatch(/name="total"[^>]*type="number"/);
  const unclear = await post(`${offer}/counter`, { total: "1.100" });
  expect([unclear.status, unclear.text]).toEqual([400, expect.stringContaining("could mean")]);
  const { text } = await get((await post(`${offer}/counter`, { total: "1100,50" })).to);
  expect(text).toContain("You bid 1100.50 USD.");
  expect(text).toContain("2 counter-offers left");
});

it("leads a person to the store's own agent, or gives them words for their assistant", async () => {
  const page = async (store: object) =>
    (await (await visit({ settings: { store } })).get(`${FORM}?sku=V15`, { agent: null })).text;
  expect(await page({ agent_url: "https://offers.shop.example/" })).toContain(
    'href="https://offers.shop.example/offer?sku=V15">Make an offer',
  );
  const [forPeople, forAgents] = (await page({})).split("<details");
  expect(forPeople).toMatch(/Get me an offer on .+ \(SKU V15\) at http/);
  expect([forPeople, forAgents].map((text) => text.includes("RFC 9421"))).toEqual([false, true]);
});

it("leads from the address of a POST back to the offer, and does nothing", async () => {
  const { get, ask } = await visit();
  const offer = (await ask()).to;
  for (const move of ["counter?total=570", "accept", "reject"]) {
    expect((await get(`${offer}/${move}`)).headers.get("location")).toBe(offer);
  }
  expect((await get(`${offer}/accepted`)).status).toBe(404);
  expect((await get(offer)).text).toContain("3 counter-offers left");
});

it("keeps what was typed when a request is refused", async () => {
  const { ask } = await visit();
  const { status, text } = await ask({ quantity: "26", market: "US-CA" });
  expect(status).toBe(422);
  expect(text).toMatch(/not available in this quantity.*value="26".*value="US-CA"/s);
});

it("never goes below the floor or shows it, and drops the counter form at the end", async () => {
  const { post, get, ask } = await visit();
  let offer = (await ask()).to;
  for (const total of ["1", "2", "3"]) offer = (await post(`${offer}/counter`, { total })).to;
  const { text } = await get(offer);
  expect(Number(/class="price">([\d.]+)/.exec(text)?.[1])).toBeGreaterThan(561.37);
  expect(text).not.toMatch(/561\.37|400\.00|Send counter-offer/);
});

it("labels the price in the browser's language for the buyer's market", async () => {
  const { get, ask } = await visit();
  const { to } = await ask({ market: "be" }, { headers: { "accept-language": "fr-BE,fr;q=0.9" } });
  expect((await get(to)).text).toMatch(/<p lang="fr"><strong>Le prix/);
});

it("shows no price or code once an offer has expired or been declined", async () => {
  const { store, post, get, ask } = await visit();
  const [accepted, open, declined] = [(await ask()).to, (await ask()).to, (await ask()).to];
  await post(`${accepted}/accept`);
  expect((await get(accepted)).text).toContain("<code");
  expect((await get((await post(`${declined}/reject`)).to)).text).toContain("Offer declined");
  store.advance(2 * HOUR);
  const late = await post(`${open}/accept`);
  expect(late.status).toBe(410);
  for (const { text } of [late, await get(accepted)]) {
    expect(text).toContain("This offer has expired");
    expect(text).not.toMatch(/<code|\d USD/);
  }
});

it("shows an offer to no other visitor, and not under a spent signature", async () => {
  const { get, post, ask } = await visit();
  const offer = (await ask()).to;
  const signature = { ...LOOSE, nonce: "one-nonce-for-two-requests" };
  const other = (await ask()).to;
  expect((await get(other, { signature })).status).toBe(200);
  const pages = [
    await get(offer, { agent: null }),
    await get(offer, { agent: OTHER_AGENT }),
    await get(offer, { signature }),
    await post(
      `${offer}/counter`,
      { total: "570" },
      { signature: { ...signature, components: ["@authority", "signature-agent"] } },
    ),
    await post(
      `${offer}/counter`,
      { total: "x" },
      { signature: { ...signature, components: ["@authority", "signature-agent"] } },
    ),
  ];
  expect(pages.map(({ status }) => status)).toEqual([403, 404, 429, 429, 400]);
  for (const { text } of pages) expect(text).not.toMatch(/\d USD/);
});

it("keeps a catalog's text as text", async () => {
  const sku = `a&b "<c>`;
  const products = [{ sku, title: "<script>x</script>", price: 100, url: "javascript:x" }];
  const { get } = await visit({ products });
  const link = /<li><a href="([^"]+)"/.exec((await get(`${FORM}?query=script`)).text)?.[1] ?? "";
  const { text } = await get(link);
  expect(text).toContain("<h1>&lt;script&gt;x&lt;/script&gt;</h1>");
  expect(text).not.toMatch(/<script|<c>|javascript:/);
});

it("links under the prefix of the public URL", async () => {
  const { get } = await visit({ settings: { store: { gateway_url: "https://shop.example/uk" } } });
  expect((await get(`/uk${FORM}?sku=V15`)).text).toContain(`action="/uk${FORM}"`);
});

it("changes the terms whose fields differ from the offer's, and no others", async () => {
  const { store, get, post, ask } = await visit({ settings: { policy: everyTerm() } });
  const offerAt = async (path: string) =>
    (await store.get({ offer_id: path.split("/").at(-1) })).body;
  const first = (await ask({ perks: "none", reference: REFERENCE, buyer_type: "business" })).to;
  const asShown = {
    has_perks: "yes",
    quantity_0: "1",
    payment_terms: "at_checkout",
    reference: REFERENCE,
  };
  expect((await post(`${first}/counter`, asShown)).text).toContain("Your total");

  const bid = (await post(`${first}/counter`, { ...asShown, total: "100" })).to;
  expect((await offerAt(bid)).reasons).not.toContainEqual(
    expect.objectContaining({ code: "terms_changed" }),
  );
  const unknown = await post(`${bid}/counter`, { ...asShown, payment_terms: "net_90" });
  expect((await get(unknown.to)).text).toContain("No round was spent");
  const tooMany = await post(`${bid}/counter`, { ...asShown, quantity_0: "999" });
  expect([tooMany.status, tooMany.text.includes('value="999"')]).toEqual([422, true]);

  const change = { ...asShown, quantity_0: "2", perks: "gift", payment_terms: "net_30" };
  const changed = (await post(`${bid}/counter`, change)).to;
  expect((await post(`${bid}/counter`, change)).to).toBe(changed);
  const offer = await offerAt(changed);
  expect(offer).toMatchObject({
    counters_left: 1,
    lines: [{ quantity: 2 }],
    terms: { perks: [{ code: "gift" }], payment_terms: "net_30", reference: REFERENCE },
  });
  for (const { text } of [await get(changed), await get(new URL(offer.quote_url).pathname)]) {
    expect(text).toMatch(/Included: A gift.*within 30 days.*PO 7\/2027 &lt;b&gt;/);
  }
});
