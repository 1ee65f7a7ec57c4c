import { type Context, Hono } from "hono";
import { PATHS } from "../../../protocol/constants.js";
import type { Refusal, Result } from "../../../protocol/problems.js";
import { setBlocked, setPaused } from "../agents.js";
import { merchantToken, TOKEN_VARIABLE } from "../auth.js";
import { exportNegotiations } from "../export.js";
import { retryJob } from "../health.js";
import { queryOf } from "../inputs.js";
import { approveReview, declineReview } from "../reviews.js";
import type { MerchantServices } from "../state.js";
import { summaryOf } from "../views.js";
import { access } from "./access.js";
import { Halt } from "./pages/sign-in.js";
import {
  agentsScreen,
  healthScreen,
  negotiationScreen,
  negotiationsScreen,
  overviewScreen,
  policyScreen,
  reviewsScreen,
  type Screen,
} from "./screens.js";
import { typedAmount } from "./typed.js";
import { type Frame, Layout, MOST_COUNTED, page, statusOf } from "./ui/layout.js";
import { type Env, type Fields, siteOf } from "./ui/site.js";
import { STYLE } from "./ui/style.js";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

const SCREENS = {
  "": overviewScreen,
  "/negotiations": negotiationsScreen,
  "/negotiations/:id": negotiationScreen,
  "/reviews": reviewsScreen,
  "/policy": policyScreen,
  "/agents": agentsScreen,
  "/health": healthScreen,
};

interface Action {
  run(services: MerchantServices, form: Fields, id: string): Promise<Result<unknown>>;
  /** Shows the outcome, or the refusal. */
  readonly screen: keyof typeof SCREENS;
  /** A link carries the key and not these words, so that no link can put text on a page. */
  readonly done?: keyof typeof NOTICES;
}

const NOTICES = {
  resumed: "Offers have resumed.",
  approved: "Approved. The agent finds the new offer when it next looks.",
  declined: "Declined. The store's last offer stays as it was.",
  blocked: "The agent is blocked.",
  unblocked: "The agent is no longer blocked.",
  retried: "The job will run again in a moment.",
};

const ACTIONS: Record<string, Action> = {
  "/pause": { run: (services) => setPaused(services, true), screen: "" },
  "/resume": { run: (services) => setPaused(services, false), screen: "", done: "resumed" },
  "/reviews/:id/approve": {
    run: (services, _, id) => approveReview(services, id, {}),
    screen: "/negotiations/:id",
    done: "approved",
  },
  // A route of its own, so that a price left blank can never approve the agent's bid.
  "/reviews/:id/price": {
    run: (services, { total = "" }, id) =>
      approveReview(services, id, {
        total: typedAmount(total, services.config.store.currency),
      }),
    screen: "/negotiations/:id",
    done: "approved",
  },
  "/reviews/:id/decline": {
    run: (services, _, id) => declineReview(services, id),
    screen: "/negotiations/:id",
    done: "declined",
  },
  "/agents/block": {
    run: (services, form) => setBlocked(services, form, true),
    screen: "/agents",
    done: "blocked",
  },
  "/agents/unblock": {
    run: (services, form) => setBlocked(services, form, false),
    screen: "/agents",
    done: "unblocked",
  },
  "/jobs/retry": { run: retryJob, screen: "/health", done: "retried" },
};

async function storeState(
  services: MerchantServices,
): Promise<Pick<Frame, "now" | "paused" | "waiting" | "mostUrgent">> {
  const { reports, controls } = services;
  const now = services.now();
  const [paused, waiting, { histories }] = await Promise.all([
    controls.isPaused(),
    reports.countWaiting(now, MOST_COUNTED),
    reports.waiting(now, { limit: 1 }),
  ]);
  return { now, paused, waiting, mostUrgent: histories[0] && summaryOf(histories[0], now) };
}

/** The merchant's pages. They are rendered here and run no script. */
export function merchantConsole(services: MerchantServices): Hono {
  const site = siteOf(services);
  const app = new Hono<Env>();

  async function show(c: Context<Env>, screen: Screen, refused?: Refusal): Promise<Response> {
    const { visit } = c.var;
    const { done, ...query } = queryOf(c.req.url);
    const [content, state] = await Promise.all([
      screen(services, { visit, query, id: c.req.param("id") ?? "" }),
      storeState(services),
    ]);
    const { section, title = section, body } = content;
    const refusal = refused ?? content.refusal;
    const notice = Object.entries(NOTICES).find(([key]) => key === done)?.[1];
    const frame = { ...state, visit, section, title, notice, error: refusal?.problem.detail };
    const document = <Layout frame={frame}>{body || <h1>{refusal?.problem.title}</h1>}</Layout>;
    return page(c, document, refusal && statusOf(refusal));
  }

  app.use(async (c, next) => {
    await next();
    for (const [name, value] of Object.entries(HEADERS)) c.res.headers.set(name, value);
    if (!c.res.headers.has("cache-control")) c.res.headers.set("cache-control", "no-store");
  });
  app.get("/style.css", (c) =>
    c.body(STYLE, 200, {
      "content-type": "text/css; charset=utf-8",
      "cache-control": "public, max-age=31536000, immutable",
    }),
  );

  const token = merchantToken(services.secrets);
  if (token) app.route("/", access(services, token, site));
  else {
    const text = `Set ${TOKEN_VARIABLE} to a long random value, and start the gateway again.`;
    app.use((c) => page(c, <Halt site={site} title="The console is off" text={text} />, 404));
  }

  for (const [path, screen] of Object.entries(SCREENS))
    app.get(path || "/", (c) => show(c, screen));
  app.get("/export", (c) => exportNegotiations(services, queryOf(c.req.url)));
  for (const [path, { run, screen, done }] of Object.entries(ACTIONS)) {
    const back = (c: Context, query?: Fields): Response => {
      const id = encodeURIComponent(c.req.param("id") ?? "");
      return c.redirect(site.href(screen.replace(":id", id), query), 303);
    };
    app.post(path, async (c) => {
      const result = await run(services, c.var.form, c.req.param("id") ?? "");
      return result.ok ? back(c, { done }) : show(c, SCREENS[screen], result);
    });
    // A refusal is shown at the form's own address, which a browser may open again.
    app.get(path, (c) => back(c));
  }
  app.get("/*", (c) =>
    c.req.path === `${PATHS.console}/`
      ? c.redirect(site.href(""))
      : page(
          c,
          <Halt site={site} title="No such page" text="The console has nothing at this address." />,
          404,
        ),
  );
  return new Hono().route(PATHS.console, app);
}
