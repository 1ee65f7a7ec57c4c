// How a page reaches its visitor's purchase.
import { type Context, Hono } from "hono";
import type { Action } from "../desk/actions.js";
import { answerPost } from "../desk/http.js";
import type { PageState } from "../desk/state.js";
import type { Purchase } from "../purchase/purchase.js";
import type { AgentEnv, AgentSite } from "./site.js";
import type { Visitor } from "./visitors.js";

const VISITOR_HEADER = "x-visitor";

export const LINK_ENDED =
  "This link has ended: a newer request has replaced it, or it is too old. Ask your assistant for the latest link.";

/** `GET /state`, which never waits for a call that is under way, and a POST for each action. */
export function pageApi(
  visitorOf: (c: Context<AgentEnv>) => Visitor | undefined,
  stateOf: (purchase: Purchase) => PageState,
  actions: Readonly<Record<string, Action>>,
): Hono<AgentEnv> {
  const ended = (c: Context): Response =>
    c.json({ error: { code: "link_ended", message: LINK_ENDED } }, 404);
  const app = new Hono<AgentEnv>();
  app.get("/state", (c) => {
    const visitor = visitorOf(c);
    return visitor ? c.json(stateOf(visitor.read())) : ended(c);
  });
  for (const [name, act] of Object.entries(actions)) {
    app.post(`/${name}`, (c) => {
      // Another site's page cannot send this type without asking first, and is never allowed to.
      if (c.req.header("content-type") !== "application/json") return c.text("Send JSON.", 415);
      const visitor = visitorOf(c);
      if (!visitor) return ended(c);
      return answerPost(c, (body) => visitor.use((purchase) => act(purchase, body)));
    });
  }
  return app;
}

/** The visitor whose handle the page has sent. A page with none that holds is given a new one. */
export function pageVisitor({ visitors }: AgentSite, c: Context<AgentEnv>): Visitor | undefined {
  const known = visitors.find(c.req.header(VISITOR_HEADER) ?? "", c.env.address);
  if (known) return known;
  const handle = visitors.newHandle();
  c.header(VISITOR_HEADER, handle);
  return visitors.find(handle, c.env.address);
}
