import { type Context, Hono } from "hono";
import { deleteCookie, setSignedCookie } from "hono/cookie";
import { type CookieOptions, parseSigned } from "hono/utils/cookie";
import { hashOf } from "../../../lib/crypto.js";
import { SECOND } from "../../../lib/time.js";
import { PATHS } from "../../../protocol/constants.js";
import type { Refusal, Result } from "../../../protocol/problems.js";
import { readBody } from "../../shared/request.js";
import {
  csrfToken,
  hasExpired,
  isValidLink,
  LIFETIMES,
  newPass,
  sessionKey,
  sessionOfForm,
} from "../auth.js";
import { fieldsOf } from "../inputs.js";
import type { MerchantServices } from "../state.js";
import { SignIn, type SignInProps } from "./pages/sign-in.js";
import { htmlResponse, messageResponse, statusOf } from "./ui/layout.js";
import type { Fields, Site, Visit } from "./ui/site.js";

const MAX_FORM_BYTES = 8 * 1024;
/** The editor's forms carry the whole policy. A stranger gets room only for a usual one. */
const MAX_DRAFT_BYTES = { signedIn: 4 * 1024 * 1024, otherwise: 128 * 1024 };
/** How many cookies of the session's name are tried. */
const MAX_COOKIES = 8;
/** Where a sign-in may lead. It cannot match another site, or a path outside the console. */
const CONSOLE_PAGE = /^(\/[\w-]{1,100}){0,5}(\?[\w%*+.=&-]{1,2000})?$/;

export interface Env {
  Variables: {
    visit: Visit;
    form: Fields;
    /** The form as it was sent, with its blank and repeated fields. */
    sent: URLSearchParams;
    /** The same if the same form is sent twice from one showing of a page. */
    click?: string;
  };
}

/** Signing in and out, and the guard on every route that is added after these. */
export function access(services: MerchantServices, site: Site): Hono<Env> {
  const routes = new Hono<Env>();
  const cookie = `${site.isHttps ? "__Secure-" : ""}agent-offers-session`;
  // Lax, so that a link to a review in an email opens. No GET changes the store.
  const scope: CookieOptions = {
    path: site.href(""),
    httpOnly: true,
    secure: site.isHttps,
    sameSite: "Lax",
  };

  function redirectTo(c: Context, next = ""): Response {
    return c.redirect(site.href(CONSOLE_PAGE.test(next) ? next : ""), 303);
  }

  async function beginSession(c: Context): Promise<string> {
    const session = newPass(services, "session");
    const maxAge = LIFETIMES.session / SECOND;
    await setSignedCookie(c, cookie, session, await sessionKey(services), { ...scope, maxAge });
    return session;
  }

  /** A shop's script can add cookies of the same name, which must not hide the real one. */
  async function sessionOf(c: Context): Promise<string | undefined> {
    const pairs = (c.req.header("cookie") ?? "").split(/; */);
    for (const pair of pairs.filter((each) => each.startsWith(`${cookie}=`)).slice(-MAX_COOKIES)) {
      const pass = (await parseSigned(pair, await sessionKey(services)))[cookie];
      if (pass && !hasExpired(services, pass)) return pass;
    }
    return undefined;
  }

  function checkToken(given = ""): Result<void> {
    return services.loginThrottle.check(services.credentials.tokens(), given);
  }

  function refuseToken(c: Context, refusal: Refusal, props: SignInProps): Promise<Response> {
    const { detail, retry_after } = refusal.problem;
    if (retry_after) c.header("retry-after", String(retry_after));
    return htmlResponse(c, <SignIn {...props} error={detail} />, statusOf(refusal));
  }

  function refuseForgery(c: Context): Promise<Response> {
    const text = "The form is out of date or came from another site, so nothing was changed.";
    return messageResponse(c, site, 403, "Please try again", text);
  }

  routes.use(async (c, next) => {
    if (isRead(c)) return next();
    if ((c.req.header("sec-fetch-site") ?? "same-origin") !== "same-origin")
      return refuseForgery(c);
    const isDraft = c.req.path === `${PATHS.console}/policy/edit`;
    const limit = isDraft
      ? MAX_DRAFT_BYTES[(await sessionOf(c)) ? "signedIn" : "otherwise"]
      : MAX_FORM_BYTES;
    const body = await readBody(c, limit);
    if (!body.ok) {
      const text = `The form holds more than ${limit / 1024} KiB, or was cut short, so nothing was changed. Go back, and send less.`;
      return messageResponse(c, site, statusOf(body), "The form could not be read", text);
    }
    c.set("sent", new URLSearchParams(new TextDecoder().decode(body.value)));
    c.set("form", fieldsOf(c.var.sent));
    return next();
  });

  routes.get("/sign-in", async (c) => {
    const { link, next, unsent } = c.req.query();
    if (link === undefined) {
      const error =
        unsent && "You were not signed in, so nothing was changed. Sign in, and do it again.";
      return htmlResponse(c, <SignIn site={site} next={next} error={error} />);
    }
    if (await isValidLink(services, link)) await beginSession(c);
    // One who is signed in gets no new cookie, or a session could renew itself for ever.
    else if (!(await sessionOf(c))) {
      const error = "That link is no longer good. Sign in with the token, or make a new link.";
      return htmlResponse(c, <SignIn site={site} next={next} error={error} />, 401);
    }
    return redirectTo(c, next);
  });

  routes.post("/sign-in", async (c) => {
    const { token, next } = c.var.form;
    const checked = checkToken(token);
    if (!checked.ok) return refuseToken(c, checked, { site, next });
    await beginSession(c);
    return redirectTo(c, next);
  });

  routes.use(async (c, next) => {
    let session = await sessionOf(c);
    const path = c.req.path.slice(PATHS.console.length);
    const { csrf, token, once, ...fields } = c.var.form ?? {};
    const formSession = csrf && sessionOfForm(services, csrf);

    // A form from an earlier session waits for the token. A forged one must not, or signing in would send it.
    if (formSession && formSession !== session) {
      if (path === "/sign-out" && !session) return c.redirect(site.href("/sign-in"), 303);
      const props = { site, unsent: { path, fields: c.var.sent } };
      if (token === undefined) return htmlResponse(c, <SignIn {...props} />, 403);
      const checked = checkToken(token);
      if (!checked.ok) return refuseToken(c, checked, props);
      session = await beginSession(c);
    }
    if (!session) {
      const query = { next: pageAskedFor(path, c.req.url), unsent: isRead(c) ? "" : "true" };
      return c.redirect(site.href("/sign-in", query), 303);
    }
    if (!isRead(c) && !formSession) return refuseForgery(c);
    for (const name of ["csrf", "token", "once"]) c.var.sent?.delete(name);
    c.set("form", fields);
    c.set("click", once && hashOf(JSON.stringify([csrf, once, path, fields])));
    c.set("visit", { ...site, csrf: csrfToken(services, session), once: crypto.randomUUID() });
    return next();
  });

  routes.post("/sign-out", async (c) => {
    await services.signOuts.add();
    deleteCookie(c, cookie, scope);
    return c.redirect(site.href("/sign-in"), 303);
  });
  routes.get("/sign-out", (c) => c.redirect(site.href(""), 303));

  return routes;
}

function isRead({ req }: Context): boolean {
  return req.method === "GET" || req.method === "HEAD";
}

/** Without `done`, whose notice would be old news. */
function pageAskedFor(path: string, url: string): string | undefined {
  const query = new URL(url).searchParams;
  query.delete("done");
  return [`${path}?${query}`, path].find((page) => CONSOLE_PAGE.test(page));
}
