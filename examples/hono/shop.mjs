// A Hono shop that keeps its products itself. Run it from this folder: node shop.mjs
import { serve } from "@hono/node-server";
import { agentOffers } from "agent-offers/node";
import { Hono } from "hono";

// Amounts are in cents.
const products = [
  { sku: "V15", title: "Cordless vacuum", price: 64_900, cost: 41_000, stock: 25 },
  { sku: "FILTER", title: "Washable filter", price: 2499, cost: 850 },
];

const port = Number(process.env.PORT ?? 3000);
const offers = await agentOffers({
  config: {
    store: { name: "Hono Appliances", url: `http://127.0.0.1:${port}`, currency: "USD" },
    policy: { max_discount: "15%", min_margin: "20%" },
    identity: { allow_private_hosts: true }, // only for trying it out
  },
  data: "./data",
  catalog: {
    get: async (skus) => products.filter(({ sku }) => skus.includes(sku)),
    search: async ({ query = "" }) => ({
      products: products.filter(({ title }) => title.toLowerCase().includes(query.toLowerCase())),
    }),
  },
});

const app = new Hono();
app.use((c, next) => (offers.handles(c.req.url) ? offers.fetch(c.req.raw) : next()));
app.get("/", (c) => c.text("Welcome to the shop."));

const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port }, () =>
  console.log(`Listening on port ${port}`),
);
process.once("SIGTERM", () => server.close(offers.close));
