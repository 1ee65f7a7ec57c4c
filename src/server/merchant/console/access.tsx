import { type Context, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import { SECOND } from "../../../lib/time.js";
import { PATHS } from "../../../protocol/constants.js";
import { csrfToken, isPass, isSameSecret, issuePass, LIFETIMES } from "../auth.js";
import type { MerchantServices } from "../state.js";
import { Halt, SignIn } from "./pages/sign-in.js";
import { page, statusOf } from "./ui/layout.js";
import { type Env, readForm, type Site } from "./ui/site.js";

const CONSOLE_PAGE = /^(\/[a-z0-9]+){1,3}$/;

/** Signing in and out, and the guard on every route that is added after these. */
export function access(services: MerchantServices, token: string, site: Site): Hono<Env> {
  const routes = new Hono<Env>();
  const prefix = site.isHttps ? "__Secure-" : "";
  const cookies = {
    session: `${prefix}agent-offers-session`,
    browser: `${prefix}agent-offers-browser`,
  };
  // Lax, so that a link to a review in an email opens. No GET changes the store.
  const scope: CookieOptions = {
    path: site.href(""),
    httpOnly: true,
    secure: site.isHttps,
    sameSite: "Lax",
  };

  function leadOn(c: Context, next = ""): Response {
    return c.redirect(site.href(CONSOLE_PAGE.test(next) ? next : ""), 303);
  }

  async function admit(c: Context, next?: string): Promise<Response> {
    for (const purpose of ["session", "browser"] as const) {
      const maxAge = LIFETIMES[purpose] / SECOND;
      setCookie(c, cookies[purpose], await issuePass(services, purpose), { ...scope, maxAge });
    }
    return leadOn(c, next);
  }

  async function passIn(c: Context, purpose: keyof typeof cookies): Promise<string | undefined> {
    const pass = getCookie(c, cookies[purpose]);
    return (await isPass(services, purpose, pass)) ? pass : undefined;
  }

  function forged(c: Context): Promise<Response> {
    const text = "The form is out of date or came from another site, so nothing was changed.";
    return page(c, <Halt site={site} title="Please try again" text={text} />, 403);
  }

  routes.use(async (c, next) => {
    if (c.req.method === "GET" || c.req.method === "HEAD") return next();
    if ((c.req.header("sec-fetch-site") ?? "same-origin") !== "same-origin") return forged(c);
    const form = await readForm(c);
    if (!form.ok) {
      const { title, detail } = form.problem;
      return page(c, <Halt site={site} title={title} text={detail} />, statusOf(form));
    }
    c.set("form", form.value);
    return next();
  });

  routes.get("/sign-in", async (c) => {
    const { link, next } = c.req.query();
    if (link === undefined) return page(c, <SignIn site={site} next={next} />);
    if (await isPass(services, "link", link)) return admit(c, next);
    // Without new cookies, or a session could renew itself for ever.
    if (await passIn(c, "session")) return leadOn(c, next);
    const error = "That link is no longer good. Sign in with the token, or make a new link.";
    return page(c, <SignIn site={site} next={next} error={error} />, 401);
  });

  routes.post("/sign-in", async (c) => {
    const { token: given = "", next } = c.var.form;
    const checked = services.loginThrottle.check(given, token, await passIn(c, "browser"));
    if (checked.ok) return admit(c, next);
    const { detail, retry_after } = checked.problem;
    if (retry_after) c.header("retry-after", String(retry_after));
    return page(c, <SignIn site={site} next={next} error={detail} />, statusOf(checked));
  });

  routes.use(async (c, next) => {
    const session = await passIn(c, "session");
    const isRead = c.req.method === "GET" || c.req.method === "HEAD";
    if (!session) {
      const wanted = isRead ? c.req.path.slice(PATHS.console.length) : "";
      return c.redirect(
        site.href("/sign-in", { next: CONSOLE_PAGE.test(wanted) ? wanted : "" }),
        303,
      );
    }
    const csrf = csrfToken(services, session);
    if (!isRead) {
      const { csrf: given = "", ...fields } = c.var.form;
      if (!isSameSecret(given, csrf)) return forged(c);
      c.set("form", fields);
    }
    c.set("visit", { ...site, csrf });
    return next();
  });

  routes.post("/sign-out", async (c) => {
    await services.signOuts.add();
    deleteCookie(c, cookies.session, scope);
    return c.redirect(site.href("/sign-in"), 303);
  });
  routes.get("/sign-out", (c) => c.redirect(site.href(""), 303));

  return routes;
}
