import { type Context, Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { z } from "zod";
import { plainJson } from "../../lib/json.js";
import { readBounded } from "../../lib/read-body.js";
import { timestamp } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import { describeMandate, Mandate } from "../mandate/mandate.js";
import type { Entry } from "../purchase/audit-trail.js";
import { Declined } from "../purchase/errors.js";
import type { Purchase } from "../purchase/purchase.js";
import {
  type Comparison,
  comparison,
  type OrderView,
  orderView,
  type RequestView,
  requestView,
  type StoreView,
  storeView,
} from "../purchase/view-models.js";
import { attempt, callTool, checked, toolsOf } from "../tools/tools.js";
import { PAGE, STYLE } from "./page.js";
import { script } from "./script.generated.js";

const ApprovalAnswer = z.object({ id: z.string().max(100), code: z.string().max(100).default("") });

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The desk's page and the server behind it. `origin` is where it listens, on loopback. */
export function deskRoutes(purchase: Purchase, origin: string, codeHint: string): Hono {
  const app = new Hono();
  app.use(
    secureHeaders({
      strictTransportSecurity: false,
      xFrameOptions: "DENY",
      referrerPolicy: "same-origin",
      contentSecurityPolicy: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: SELF,
        connectSrc: SELF,
        imgSrc: ["data:"],
        baseUri: NONE,
        formAction: NONE,
        frameAncestors: NONE,
      },
    }),
  );
  app.use(async (c, next) => {
    c.header("cache-control", "no-store");
    return isOwnPage(c, origin) ? next() : c.text(`Only the desk at ${origin} may ask.`, 403);
  });

  app.get("/", (c) => c.html(PAGE));
  app.get("/desk.js", (c) => c.body(script, 200, { "content-type": "text/javascript" }));
  app.get("/desk.css", (c) => c.body(STYLE, 200, { "content-type": "text/css" }));
  app.get("/state", (c) => c.json(deskState(purchase, codeHint)));
  app.get("/mandate.json", (c) => download(c, purchase.mandate ?? {}));
  app.get("/audit-trail.json", (c) => {
    const { trail, now } = purchase.around;
    const { entries, dropped } = trail;
    return download(c, { exported_at: timestamp(now()), dropped, entries });
  });

  const post = (path: string, act: (body: unknown, c: Context) => unknown): void => {
    app.post(path, async (c) => {
      const outcome = await attempt(async () => act(await jsonBody(c), c));
      return c.json(outcome, "error" in outcome ? 422 : 200);
    });
  };
  post("/tools/:name", (body, c) => callTool(purchase, origin, c.req.param("name") ?? "", body));
  post("/mandate", (body) => {
    purchase.ask({ kind: "mandate", mandate: checked(Mandate, body) }, "person");
  });
  post("/approve", (body) => {
    const { id, code } = checked(ApprovalAnswer, body);
    return purchase.approve(id, code);
  });
  post("/refuse", (body) => purchase.refuse(checked(ApprovalAnswer, body).id));
  post("/revoke", () => purchase.revoke());
  return app;
}

/** Host stops a name that resolves to loopback. Origin and Sec-Fetch-Site stop other pages. */
function isOwnPage({ req }: Context, origin: string): boolean {
  const own = `http://${req.header("host")}`;
  if (own !== origin && own !== origin.replace("127.0.0.1", "localhost")) return false;
  if (req.method !== "GET") return req.header("origin") === own;
  const site = req.header("sec-fetch-site") ?? "none";
  // A link to the desk, in a chat for one, must open it.
  const followedLink = req.path === "/" && req.header("sec-fetch-dest") === "document";
  return followedLink || site === "none" || site === "same-origin";
}

async function jsonBody(c: Context): Promise<unknown> {
  const bytes = await readBounded(c.req.raw.body, LIMITS.messageBytes);
  if (!bytes) throw new Declined("invalid_input", "The body is larger than 64 KiB.");
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new Declined("invalid_input", "The body is not JSON.");
  }
}

function download(c: Context, content: object): Response {
  return c.body(`${plainJson(content)}\n`, 200, {
    "content-type": "application/json",
    "content-disposition": "attachment",
  });
}

export interface PageTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: object;
  readonly readOnly: boolean;
}

/** All that the page knows. An agent that drives the page can read it, so it holds no code. */
export interface DeskState {
  readonly mandate?: Mandate;
  readonly mandateInWords?: Record<string, string>;
  readonly listed: number;
  readonly comparison: Comparison;
  readonly request?: RequestView;
  /** Where the person finds the code. */
  readonly codeHint: string;
  readonly approved?: StoreView;
  readonly orders: OrderView[];
  readonly trail: Omit<Entry, "evidence">[];
  readonly tools: PageTool[];
}

export function deskState(purchase: Purchase, codeHint: string): DeskState {
  const { mandate, approved } = purchase;
  return {
    mandate,
    mandateInWords: mandate && describeMandate(mandate),
    listed: purchase.listings.length,
    comparison: comparison(purchase),
    request: requestView(purchase),
    codeHint,
    approved: approved && storeView(purchase, purchase.with(approved.store)),
    orders: purchase.orders.map(orderView),
    trail: purchase.around.trail.latest(100),
    tools: toolsOf(purchase).map(({ name, description, input, readOnly = false }) => ({
      name,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input" }),
      readOnly,
    })),
  };
}
