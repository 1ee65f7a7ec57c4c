import { type Context, Hono } from "hono";
import QuickLRU from "quick-lru";
import { errorText } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import { PATHS } from "../../../protocol/constants.js";
import type { Refusal, Result } from "../../../protocol/problems.js";
import { type NamedAgent, setBlocked, setPaused } from "../agents.js";
import { settleChange } from "../changes.js";
import { exportNegotiations } from "../export.js";
import { dismissJob, retryJob } from "../health.js";
import { queryOf } from "../inputs.js";
import { resetLearning, setFrozen } from "../learning.js";
import { type NoticesView, setNotices, testNotices } from "../notices.js";
import { rebuildReports } from "../overview.js";
import type { MerchantServices } from "../state.js";
import { merchantToken, TOKEN_VARIABLE } from "../tokens.js";
import { type Withdrawn, withdrawOffers } from "../withdrawals.js";
import { access, type Env } from "./access.js";
import { isolate, onlyInTabs } from "./isolation.js";
import { agentsPage, blockByForm } from "./pages/agents.js";
import { healthPage } from "./pages/health.js";
import { learningPage } from "./pages/learning.js";
import { negotiationPage, negotiationsPage } from "./pages/negotiations.js";
import { noticesPage, setEmailByForm } from "./pages/notices.js";
import { overviewPage } from "./pages/overview.js";
import { policyPage } from "./pages/policy.js";
import { approveBid, approvePrice, declineBid, reviewsPage } from "./pages/reviews.js";
import { withdrawalsPage, withdrawByForm } from "./pages/withdrawals.js";
import { policyRoutes } from "./policy-routes.js";
import { readBanners } from "./ui/banners.js";
import { htmlResponse, Layout, messageResponse, type Page, statusOf } from "./ui/layout.js";
import { type Fields, siteOf } from "./ui/site.js";
import { STYLE } from "./ui/style.js";

const DOUBLE_CLICK_MS = 30 * SECOND;

const PAGES = {
  "": overviewPage,
  "/negotiations": negotiationsPage,
  "/negotiations/:id": negotiationPage,
  "/withdrawals": withdrawalsPage,
  "/reviews": reviewsPage,
  "/learning": learningPage,
  "/policy": policyPage,
  "/agents": agentsPage,
  "/notices": noticesPage,
  "/health": healthPage,
};

const NOTICES = {
  resumed: "Offers have resumed.",
  approved: "Approved. The agent finds the new offer when it next looks.",
  declined: "Declined. The store's last offer stays as it was.",
  withdrawn: "Withdrawn. A checkout that already holds a code may still finish.",
  none_withdrawn:
    "Nothing was left to withdraw. It had been paid, had ended or was already withdrawn.",
  blocked: "The agent is blocked.",
  blocked_in_advance: "That address is blocked. No agent that the store has seen is affected.",
  unblocked: "The agent is no longer blocked.",
  confirmed: "The change is in force.",
  policy_saved: "Saved. The policy is in force.",
  discarded: "The change is discarded. Correct it where it was made.",
  rebuilding: "The reports are being worked out again. Offers go on as usual.",
  frozen: "Frozen. The mix of terms stays as it is until you let it go on.",
  unfrozen: "The store learns again. Its terms can change from midnight UTC.",
  saved: "Saved. Send a test message to see that it arrives.",
  turned_off: "No more messages go there.",
  sent: "The test message has gone out. Look that it has arrived.",
  retried: "The job will run again in a moment.",
  dismissed: "The job is dismissed. The gateway will not withdraw that link or code.",
};

type Notice = keyof typeof NOTICES;

interface FormAction<T = unknown> {
  run(services: MerchantServices, form: Fields, id: string): Promise<Result<T>>;
  /** The page that shows the outcome, or the refusal. */
  readonly page: keyof typeof PAGES;
  /** The redirect carries a key and not the words, so that no link can put its own text on a page. */
  readonly done?: Notice;
  /** Instead of `done`, where the notice depends on the outcome. */
  noticeFor?(outcome: T): Notice | undefined;
}

function withdrawing(
  page: FormAction["page"],
  run: FormAction<Withdrawn>["run"],
): FormAction<Withdrawn> {
  return {
    run,
    page,
    noticeFor: ({ withdrawn }) => (withdrawn > 0 ? "withdrawn" : "none_withdrawn"),
  };
}

const ACTIONS: Record<string, FormAction> = {
  "/pause": { run: (services) => setPaused(services, true), page: "" },
  "/resume": { run: (services) => setPaused(services, false), page: "", done: "resumed" },
  "/reviews/:id/approve": { run: approveBid, page: "/negotiations/:id", done: "approved" },
  // A route of its own, so that a price left blank can never approve the agent's bid.
  "/reviews/:id/price": { run: approvePrice, page: "/negotiations/:id", done: "approved" },
  "/reviews/:id/decline": { run: declineBid, page: "/negotiations/:id", done: "declined" },
  "/withdrawals/confirm": withdrawing("/withdrawals", (services, form) =>
    withdrawByForm(services, form),
  ),
  "/negotiations/:id/withdraw": withdrawing("/negotiations/:id", (services, _, id) =>
    withdrawOffers(services, { offer_id: id }),
  ),
  "/health/withdraw": withdrawing("/health", (services) =>
    withdrawOffers(services, { below_limits: true }),
  ),
  "/agents/block": {
    run: blockByForm,
    page: "/agents",
    noticeFor: ({ matches }: NamedAgent) => (matches.length > 0 ? "blocked" : "blocked_in_advance"),
  },
  "/agents/unblock": {
    run: (services, form) => setBlocked(services, form, false),
    page: "/agents",
    done: "unblocked",
  },
  "/changes/:id/confirm": {
    run: (services, _, id) => settleChange(services, id, "confirmed"),
    page: "/health",
    done: "confirmed",
  },
  "/changes/:id/discard": {
    run: (services, _, id) => settleChange(services, id, "discarded"),
    page: "/health",
    done: "discarded",
  },
  "/reports/rebuild": { run: rebuildReports, page: "/health", done: "rebuilding" },
  "/learning/freeze": {
    run: (services) => setFrozen(services, true),
    page: "/learning",
    done: "frozen",
  },
  "/learning/unfreeze": {
    run: (services) => setFrozen(services, false),
    page: "/learning",
    done: "unfrozen",
  },
  "/learning/reset": { run: resetLearning, page: "/learning" },
  "/notices/email": {
    run: setEmailByForm,
    page: "/notices",
    noticeFor: ({ email }: NoticesView) => (email.to.length > 0 ? "saved" : "turned_off"),
  },
  "/notices/webhook": {
    run: (services, { webhook_url = "" }) => setNotices(services, { webhook_url }),
    page: "/notices",
    done: "saved",
  },
  "/notices/webhook/remove": {
    run: (services) => setNotices(services, { webhook_url: null }),
    page: "/notices",
    done: "turned_off",
  },
  "/notices/test": {
    run: testNotices,
    page: "/notices",
    noticeFor: ({ email, webhook }: NoticesView) =>
      email.error || webhook.error ? undefined : "sent",
  },
  "/jobs/retry": { run: retryJob, page: "/health", done: "retried" },
  "/jobs/dismiss": { run: dismissJob, page: "/health", done: "dismissed" },
};

/** The merchant's pages. They are rendered here and run no script. */
export function merchantConsole(services: MerchantServices): Hono {
  const site = siteOf(services);
  const app = new Hono<Env>();

  // The second click of a double click gets the first one's outcome, and not "already done".
  const clicks = new QuickLRU<string, Promise<Result<unknown>>>({
    maxSize: 100,
    maxAge: DOUBLE_CLICK_MS,
  });

  async function act(c: Context<Env>, { run }: FormAction): Promise<Result<unknown>> {
    const { click, form } = c.var;
    const earlier = clicks.get(click ?? "");
    const outcome = earlier && (await earlier.catch(() => undefined));
    if (outcome?.ok) return outcome;
    const running = run(services, form, c.req.param("id") ?? "");
    if (click) clicks.set(click, running);
    return running;
  }

  async function show(c: Context<Env>, page: Page, refused?: Refusal): Promise<Response> {
    const { visit, form } = c.var;
    const { done, ...query } = queryOf(c.req.url);
    const [content, paused, isCurrent, banners] = await Promise.all([
      page(services, { visit, query, id: c.req.param("id") ?? "", typed: refused && form }),
      services.controls.isPaused(),
      services.reports.catchUp(),
      readBanners(services),
    ]);
    const { section, title = section, body } = content;
    const refusal = refused ?? content.refusal;
    const notice = Object.entries(NOTICES).find(([key]) => key === done)?.[1];
    // The page that settles a matter shows it in full, and Health shows all but the bids.
    const elsewhere = banners.filter(({ path }) =>
      section === "Health" ? path === "/reviews" : PATHS.console + path !== c.req.path,
    );
    const frame = { visit, section, title, paused, isCurrent, banners: elsewhere, notice, refusal };
    const document = <Layout frame={frame}>{body || <h1>There is nothing to show</h1>}</Layout>;
    return htmlResponse(c, document, refusal && statusOf(refusal));
  }

  app.onError((error, c) => {
    services.log("error", "request_failed", { ...(c.env as object), cause: errorText(error) });
    const text =
      "The gateway could not finish that, and its log has the cause. If you were changing something, look whether it took effect before you try again.";
    return messageResponse(c, site, 503, "Something went wrong", text);
  });
  app.use(isolate);
  app.get("/style.css", (c) =>
    c.body(STYLE, 200, {
      "content-type": "text/css; charset=utf-8",
      "cache-control": "public, max-age=31536000, immutable",
    }),
  );

  app.use(onlyInTabs(site));
  if (merchantToken(services.secrets)) app.route("/", access(services, site));
  else {
    const text = `Set ${TOKEN_VARIABLE} to a long random value, and start the gateway again.`;
    app.use((c) => messageResponse(c, site, 404, "The console is off", text));
  }

  app.route("/policy", policyRoutes(services, show));
  for (const [path, page] of Object.entries(PAGES)) app.get(path || "/", (c) => show(c, page));
  app.get("/export", async (c) => {
    const file = await exportNegotiations(services, queryOf(c.req.url));
    return file.ok ? file.value : show(c, negotiationsPage, file);
  });
  for (const [path, action] of Object.entries(ACTIONS)) {
    const { page, done, noticeFor } = action;
    const back = (c: Context, query?: Fields): Response => {
      const id = encodeURIComponent(c.req.param("id") ?? "");
      return c.redirect(site.href(page.replace(":id", id), query), 303);
    };
    app.post(path, async (c) => {
      const result = await act(c, action);
      return result.ok
        ? back(c, { done: noticeFor?.(result.value) ?? done })
        : show(c, PAGES[page], result);
    });
    // A refusal is shown at the form's own address, which a browser may open again.
    app.get(path, (c) => back(c));
  }
  app.get("/*", (c) =>
    c.req.path === `${PATHS.console}/`
      ? c.redirect(site.href(""))
      : messageResponse(c, site, 404, "No such page", "The console has nothing at this address."),
  );
  return new Hono().route(PATHS.console, app);
}
