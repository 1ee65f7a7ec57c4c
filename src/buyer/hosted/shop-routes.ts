// What an agent adds when it serves one shop alone: the button, and the page that it leads to.
import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { CROSS_ORIGIN } from "../../protocol/respond.js";
import { asset } from "../desk/http.js";
import { page } from "../desk/page.js";
import { pageApi, pageVisitor } from "./page-api.js";
import { script as buttonScript } from "./shop/button/script.generated.js";
import { type Lookup, productCache } from "./shop/products.js";
import { script } from "./shop/script.generated.js";
import { shopperActions, shopperState } from "./shop/shopper.js";
import type { AgentEnv, AgentSite } from "./site.js";

const SCRIPT_HEADERS = {
  ...CROSS_ORIGIN,
  "content-type": "text/javascript; charset=utf-8",
  "cache-control": "public, max-age=3600",
  "cross-origin-resource-policy": "cross-origin",
  "x-content-type-options": "nosniff",
};

type FindProduct = (c: Context<AgentEnv>) => Promise<Lookup>;

/** A lookup that reaches the store counts against the caller's limits. */
export function productFinder({ visitors }: AgentSite, store: string): FindProduct {
  const find = productCache(store);
  return (c) =>
    find(c.req.query(), () => {
      // A new visitor is never stored, as long as nothing changes.
      const visitor = visitors.find(visitors.newHandle(), c.env.address);
      if (!visitor) throw new Error("a new handle was refused");
      return visitor.read().context;
    });
}

/**
 * The two routes that the shop's own pages call. They are public, and name no visitor.
 *
 * @route GET /button.js
 * With `--shop`, the script that puts a button on the shop's product pages.
 * @route GET /button.json
 * Answers `{show}`: whether the product in `sku` gets a button.
 */
export function buttonRoutes(findProduct: FindProduct): Hono<AgentEnv> {
  return new Hono<AgentEnv>()
    .get("/button.js", (c) => c.body(buttonScript, 200, SCRIPT_HEADERS))
    .get("/button.json", async (c) => {
      const lookup = await findProduct(c);
      const show = "product" in lookup && lookup.product.available;
      // Never cached, so that the button is gone as soon as the agent is.
      return c.json({ show }, 200, { ...CROSS_ORIGIN, "cache-control": "no-store" });
    });
}

/**
 * @route GET /offer
 * With `--shop`, the page on which a shopper makes an offer for the product in `sku`.
 */
export function shopRoutes(
  site: AgentSite,
  store: string,
  findProduct: FindProduct,
): Hono<AgentEnv> {
  const api = pageApi(
    (c) => pageVisitor(site, c),
    (purchase) => shopperState(purchase, store),
    shopperActions(store),
  );
  return new Hono<AgentEnv>()
    .get("/offer.js", asset("text/javascript", script))
    .get("/offer", async (c) => {
      const lookup = await findProduct(c);
      c.header("x-robots-tag", "noindex");
      const frame = { title: "Make an offer", isNarrow: true };
      if ("error" in lookup) {
        const main = html`<p class="panel notice">${lookup.error.message}</p>
  <a href="${store}">Back to the store</a>`;
        return c.html(page({ ...frame, main }), lookup.error.code === "not_sold" ? 404 : 503);
      }
      const { product } = lookup;
      const main = html`<section id="product" class="stack" data-product="${JSON.stringify(product)}"></section>
  <div id="orders"></div>
  <div id="deal"></div>
  <a href="${product.url}">Back to the store</a>`;
      return c.html(page({ ...frame, tagline: product.storeName, script: "/offer.js", main }));
    })
    .route("/offer", api);
}
