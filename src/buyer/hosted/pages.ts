// The hosted agent's pages for people. They are the desk, without its approval codes.
import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { shortName } from "../../lib/plain-text.js";
import { ACTIONS, type Action } from "../desk/actions.js";
import { asset, pageHeaders } from "../desk/http.js";
import { DECISION_REGIONS, DESK_REGIONS, type Html, page } from "../desk/page.js";
import { script } from "../desk/script.generated.js";
import { type DeskState, deskState } from "../desk/state.js";
import { STYLE } from "../desk/style.js";
import type { Purchase } from "../purchase/purchase.js";
import { LINK_ENDED, pageApi, pageVisitor } from "./page-api.js";
import { buttonRoutes, productFinder, shopRoutes } from "./shop-routes.js";
import { type AgentEnv, type AgentSite, APPROVAL_PATH, MCP_PATH } from "./site.js";
import type { Visitor } from "./visitors.js";

const LINK = `${APPROVAL_PATH}:id`;

const APPROVAL_PAGE = page({
  title: "Your assistant's request",
  kind: "link",
  script: "/desk.js",
  main: DECISION_REGIONS,
});
const ENDED_PAGE = page({
  title: "Your assistant's request",
  main: html`<p class="panel notice">${LINK_ENDED}</p>`,
});

/** The hosted agent cannot pay, so a press of the button is approval enough. */
const approve: Action = (purchase, body) =>
  ACTIONS.approve(purchase, { ...(body as object), code: purchase.pending?.code });

const DESK_ACTIONS: Record<string, Action> = {
  ...ACTIONS,
  mandate(purchase, body) {
    ACTIONS.mandate(purchase, body);
    return approve(purchase, { id: purchase.pending?.id });
  },
  // No assistant waits to send the Accept here.
  async approve(purchase, body) {
    await approve(purchase, body);
    const { store, offer } = purchase.approved ?? {};
    if (offer) await ACTIONS.accept(purchase, { store, offer_id: offer.offer_id });
  },
};

const { refuse, revoke, accept, refresh } = ACTIONS;
const LINK_ACTIONS = { approve, refuse, revoke, accept, refresh };

export function pageRoutes(site: AgentSite): Hono<AgentEnv> {
  const shop = site.onlyNamed && site.stores.length === 1 ? site.stores[0]?.store : undefined;
  const findProduct = shop && productFinder(site, shop);
  const home = homePage(site, shop);
  const homeState = (purchase: Purchase): DeskState => ({
    ...deskState(purchase),
    onlyListed: site.onlyNamed,
  });
  const visitorOfLink = (c: Context<AgentEnv>): Visitor | undefined =>
    site.visitors.ofApproval(c.req.param("id") ?? "", c.env.address);

  const app = new Hono<AgentEnv>();
  // These come before the headers that keep every other site out.
  if (findProduct) app.route("/", buttonRoutes(findProduct));
  app.use(pageHeaders());
  /**
   * @route GET /
   * The page on which a person shops, and finds the address for an assistant.
   */
  app.get("/", (c) => c.html(home));
  app.get("/desk.js", asset("text/javascript", script));
  app.get("/desk.css", asset("text/css", STYLE));
  app.route(
    "/desk",
    pageApi((c) => pageVisitor(site, c), homeState, DESK_ACTIONS),
  );
  app.get(LINK, (c) => {
    c.header("x-robots-tag", "noindex");
    return visitorOfLink(c) ? c.html(APPROVAL_PAGE) : c.html(ENDED_PAGE, 404);
  });
  app.route(LINK, pageApi(visitorOfLink, deskState, LINK_ACTIONS));
  if (findProduct) app.route("/", shopRoutes(site, shop, findProduct));
  return app;
}

function homePage({ url }: AgentSite, shop: string | undefined): Html {
  return page({
    title: shop ? `Offers at ${shortName(shop)}` : "Ask stores for a better price",
    tagline: "This agent haggles for you. You approve each purchase, and pay only at the store.",
    kind: "hosted",
    script: "/desk.js",
    main: html`${DESK_REGIONS}
  <section class="panel stack">
    <h2>Or let your assistant do it</h2>
    <p>Add this address to your assistant as a custom connector (MCP). It needs no account.</p>
    <code class="address">${url}${MCP_PATH}</code>
    <p>Then ask for what you want, and say the most that you would pay.</p>
  </section>`,
  });
}
