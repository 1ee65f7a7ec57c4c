import { type Context, Hono } from "hono";
import { z } from "zod";
import { plainJson } from "../../lib/json.js";
import { timestamp } from "../../lib/time.js";
import { callTool, TOOLS } from "../mcp/tools.js";
import type { Purchase } from "../purchase/purchase.js";
import { ACTIONS, type Action } from "./actions.js";
import { answerPost, asset, pageHeaders } from "./http.js";
import { DESK_REGIONS, page } from "./page.js";
import { script } from "./script.generated.js";
import { deskState, type PageTool } from "./state.js";
import { STYLE } from "./style.js";

const PAGE = page({
  title: "Buyer's desk",
  tagline: "Your agent haggles. Only you can commit the money.",
  kind: "local",
  script: "/desk.js",
  main: DESK_REGIONS,
});

/** The desk's page and the server behind it. `origin` is where it listens, on loopback. */
export function deskRoutes(purchase: Purchase, origin: string, codeHint: string): Hono {
  const tools = pageTools();
  const app = new Hono();
  app.use(pageHeaders());
  app.use(async (c, next) =>
    isOwnPage(c, origin) ? next() : c.text(`Only the desk at ${origin} may ask.`, 403),
  );

  app.get("/", (c) => c.html(PAGE));
  app.get("/desk.js", asset("text/javascript", script));
  app.get("/desk.css", asset("text/css", STYLE));
  app.get("/state", (c) => c.json({ ...deskState(purchase), codeHint, tools }));
  app.get("/mandate.json", (c) => download(c, purchase.mandate ?? {}));
  app.get("/audit-trail.json", (c) => download(c, auditExport(purchase)));
  app.post("/tools/:name", (c) =>
    answerPost(c, (body) => callTool(purchase, origin, c.req.param("name"), body)),
  );
  for (const [name, act] of Object.entries<Action>(ACTIONS)) {
    app.post(`/${name}`, (c) => answerPost(c, (body) => act(purchase, body)));
  }
  return app;
}

function pageTools(): PageTool[] {
  return TOOLS.map(({ name, description, input, readOnly = false }) => ({
    name,
    description,
    inputSchema: z.toJSONSchema(input, { io: "input" }),
    readOnly,
  }));
}

/**
 * The Host check stops DNS rebinding, and Origin and Sec-Fetch-Site stop other sites' pages. Hono's
 * `csrf` is not enough, since it checks neither the Host nor any GET.
 */
function isOwnPage({ req }: Context, origin: string): boolean {
  const own = `http://${req.header("host")}`;
  if (own !== origin && own !== origin.replace("127.0.0.1", "localhost")) return false;
  if (req.method !== "GET") return req.header("origin") === own;
  const site = req.header("sec-fetch-site") ?? "none";
  // A link from another site, such as a chat, must still open the desk.
  const followedLink = req.path === "/" && req.header("sec-fetch-dest") === "document";
  return followedLink || site === "none" || site === "same-origin";
}

function download(c: Context, content: object): Response {
  return c.body(`${plainJson(content)}\n`, 200, {
    "content-type": "application/json",
    "content-disposition": "attachment",
  });
}

function auditExport({ context }: Purchase): object {
  const { entries, dropped } = context.auditTrail;
  return { exported_at: timestamp(context.now()), dropped, entries };
}
