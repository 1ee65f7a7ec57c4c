import { expect, it } from "vitest";
import { connect } from "../../src/buyer/client/connect.js";
import type { Catalog } from "../../src/core/catalog/catalog.js";
import { AGENT, testStore } from "../support/gateway.js";

const UPC = "036000291452";
const SHARED = "2000000001005";
const FORM = "/agent-offers/offer";
const products = [
  { sku: "V15", title: "Cordless vacuum", price: 64_900, gtin: UPC },
  { sku: `0${UPC}`, title: `Bags for ${UPC}`, price: 900 },
  { sku: "NEW", title: "Kettle", price: 8900, gtin: SHARED },
  { sku: "USED", title: "Kettle, used", price: 4000, gtin: `0${SHARED}` },
];
const one = (item: object) => ({ items: [{ quantity: 1, ...item }] });

it("offers the product that has a GTIN, and not one that mentions it", async () => {
  const store = await testStore({ products });
  for (const item of [{ gtin: UPC }, { gtin: `0${UPC}` }, { gtin: `00${UPC}`, sku: "" }]) {
    expect((await store.request(one(item))).body).toMatchObject({
      type: "Offer",
      lines: [{ sku: "V15" }],
    });
  }
  expect((await store.request(one({ gtin: UPC }), { agent: null })).body).toMatchObject({
    type: "ListPrices",
    total: "649.00",
  });
});

it("ignores whatever gtin holds beside a SKU", async () => {
  const store = await testStore({ products });
  for (const gtin of [UPC, "n/a", 5, null])
    expect((await store.request(one({ sku: "NEW", gtin }))).body.lines[0].sku).toBe("NEW");
});

it("says why a GTIN names no one product", async () => {
  const store = await testStore({ products });
  const refusal = async (item: object) => (await store.request(one(item))).body;
  expect(await refusal({ gtin: SHARED })).toMatchObject({
    status: 422,
    code: "ambiguous_item",
    detail: expect.stringContaining('"NEW", "USED"'),
  });
  expect((await refusal({ gtin: "2000000009999" })).code).toBe("unknown_item");
  expect((await refusal({ gtin: "V15" })).errors).toMatchObject([{ field: "items[0].gtin" }]);
  expect((await refusal({ quantity: "1" })).errors).toMatchObject([
    { field: "items[0].quantity" },
    { field: "items[0].sku", message: "is required, unless there is a gtin" },
  ]);
});

it("finds a GTIN through a shop's own search, which knows only one of its forms", async () => {
  const catalog: Catalog = {
    get: async (skus) => products.filter(({ sku }) => skus.includes(sku)),
    search: async ({ query }) => ({ products: products.filter(({ gtin }) => gtin === query) }),
  };
  const store = await testStore({ catalog, products: [] });
  expect((await store.request(one({ gtin: `00${UPC}` }))).body.lines[0].sku).toBe("V15");
});

it("takes a GTIN in the form", async () => {
  const store = await testStore({ products });
  expect((await store.send("GET", `${FORM}?gtin=0${UPC}`)).text).toContain(
    'name="sku" value="V15"',
  );
  const asked = await store.send("POST", FORM, `gtin=${UPC}&quantity=2`);
  expect((await store.send("GET", asked.headers.get("location") ?? "")).text).toContain(
    "Cordless vacuum",
  );
  const shared = await store.send("GET", `${FORM}?gtin=${SHARED}`);
  expect([shared.status, shared.text]).toEqual([422, expect.stringContaining("USED")]);
});

it("has the client refuse an offer for other goods than the GTIN's", async () => {
  const store = await testStore({ products, listen: true });
  const request = { items: [{ gtin: `0${UPC}`, quantity: 2 }] };
  const honest = await connect(store.url, { key: AGENT.key, agent: AGENT.url });
  expect((await honest.requestOffer(request)).lines).toMatchObject([{ sku: "V15", quantity: 2 }]);

  const misled = await connect(store.url, {
    key: AGENT.key,
    agent: AGENT.url,
    async fetch(input, init) {
      const response = await fetch(input, init);
      if (!response.url.includes("/catalog")) return response;
      return Response.json(JSON.parse((await response.text()).replace('"V15"', '"V16"')));
    },
  });
  await expect(misled.requestOffer(request)).rejects.toMatchObject({ code: "offer_mismatch" });
});
