import { type Context, Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { z } from "zod";
import { jsonIn, plainJson } from "../../lib/json.js";
import { readBounded } from "../../lib/read-body.js";
import { timestamp } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import { describeMandate, Mandate } from "../mandate/mandate.js";
import { callTool, TOOLS, toResult, validInput } from "../mcp/tools.js";
import type { AuditEntry } from "../purchase/audit-trail.js";
import { DeclinedError } from "../purchase/errors.js";
import type { Purchase } from "../purchase/purchase.js";
import {
  type ApprovalView,
  approvalView,
  type Comparison,
  comparison,
  type OrderView,
  orderView,
  type StoreView,
  storeView,
} from "../purchase/view-models.js";
import { PAGE, STYLE } from "./page.js";
import { script } from "./script.generated.js";

const ApprovalAnswer = z.object({ id: z.string().max(100), code: z.string().max(100).default("") });

const SELF = ["'self'"];
const NONE = ["'none'"];

export interface PageTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: object;
  readonly readOnly: boolean;
}

/** All that the page knows. An agent in the page can read it, so it holds no approval code. */
export interface DeskState {
  readonly mandate?: Mandate;
  readonly mandateInWords?: Record<string, string>;
  readonly listed: number;
  readonly comparison: Comparison;
  readonly request?: ApprovalView;
  /** Where the person finds the code. */
  readonly codeHint: string;
  readonly approved?: StoreView;
  readonly orders: OrderView[];
  readonly auditTrail: Omit<AuditEntry, "evidence">[];
  readonly tools: PageTool[];
}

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
    const { auditTrail, now } = purchase.context;
    const { entries, dropped } = auditTrail;
    return download(c, { exported_at: timestamp(now()), dropped, entries });
  });

  const post = (path: string, act: (body: unknown, c: Context) => unknown): void => {
    app.post(path, async (c) => {
      const result = await toResult(async () => act(await jsonBody(c), c));
      return c.json(result, "error" in result ? 422 : 200);
    });
  };
  post("/tools/:name", (body, c) => callTool(purchase, origin, c.req.param("name") ?? "", body));
  post("/mandate", (body) => {
    purchase.requestApproval({ kind: "mandate", mandate: validInput(Mandate, body) }, "person");
  });
  post("/approve", (body) => {
    const { id, code } = validInput(ApprovalAnswer, body);
    return purchase.approve(id, code);
  });
  post("/refuse", (body) => purchase.refuse(validInput(ApprovalAnswer, body).id));
  post("/revoke", () => purchase.revoke());
  return app;
}

function deskState(purchase: Purchase, codeHint: string): DeskState {
  const { mandate, approved } = purchase;
  return {
    mandate,
    mandateInWords: mandate && describeMandate(mandate),
    listed: purchase.listings.length,
    comparison: comparison(purchase),
    request: approvalView(purchase),
    codeHint,
    approved: approved && storeView(purchase, purchase.negotiationWith(approved.store)),
    orders: purchase.orders.map((order) => orderView(order, purchase.context.now())),
    auditTrail: purchase.context.auditTrail.latest(100),
    tools: TOOLS.map(({ name, description, input, readOnly = false }) => ({
      name,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input" }),
      readOnly,
    })),
  };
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

async function jsonBody(c: Context): Promise<unknown> {
  const bytes = await readBounded(c.req.raw.body, LIMITS.messageBytes);
  if (!bytes) throw new DeclinedError("invalid_input", "The body is larger than 64 KiB.");
  const body = jsonIn(new TextDecoder().decode(bytes));
  if (body === undefined) throw new DeclinedError("invalid_input", "The body is not JSON.");
  return body;
}

function download(c: Context, content: object): Response {
  return c.body(`${plainJson(content)}\n`, 200, {
    "content-type": "application/json",
    "content-disposition": "attachment",
  });
}
