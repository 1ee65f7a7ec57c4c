// Keeps the console from the shop's scripts. They share its origin, so their requests carry its cookie.

import type { Context, MiddlewareHandler } from "hono";
import { messageResponse } from "./ui/layout.js";
import type { Site } from "./ui/site.js";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  // A shop's page can read a window that it opens only if it sends the same three policies as the
  // console. Many shops send the first, so all three are set.
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
  "document-isolation-policy": "isolate-and-require-corp",
  "cross-origin-resource-policy": "same-origin",
  // This also hides the console's addresses from the Navigation API of the next page in the tab.
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

/** Keeps an answer out of frames, other windows' reach and the cache. */
export const isolate: MiddlewareHandler = async (c, next) => {
  await next();
  for (const [name, value] of Object.entries(HEADERS)) c.res.headers.set(name, value);
  if (!c.res.headers.has("cache-control")) c.res.headers.set("cache-control", "no-store");
};

/** Answers a browser only when it fills a tab with the answer. No script can set these headers. */
export function onlyInTabs(site: Site): MiddlewareHandler {
  return async (c, next) => {
    const destination = c.req.header("sec-fetch-dest");
    if (isThroughServiceWorker(c)) {
      // Unregisters it, so that the merchant's next request comes directly.
      c.header("clear-site-data", '"storage"');
      const text =
        "A script of the shop (a service worker) stood between this browser and the console, and could have read it. Nothing was shown or changed. The browser has been told to remove it, so try again.";
      return messageResponse(c, site, 403, "Please try again", text);
    }
    const isSafe = destination ? destination === "document" : !(site.sharesOrigin && isBrowser(c));
    if (isSafe) return next();
    const text = destination
      ? "The console opens only in a tab of its own."
      : "This browser does not say what its requests are for, so the shop's scripts could read the console. Open it over HTTPS in a current browser, and let your proxy pass the Sec-Fetch headers.";
    return messageResponse(c, site, 403, "The console cannot open here", text);
  };
}

function isThroughServiceWorker({ req }: Context): boolean {
  const isPassedOn =
    req.header("sec-fetch-mode") === "navigate" && req.header("sec-fetch-dest") === "empty";
  return isPassedOn || req.header("service-worker-navigation-preload") !== undefined;
}

/** A script may change this header, but not on the way to sign in. So such a browser has no session. */
function isBrowser({ req }: Context): boolean {
  return req.header("user-agent")?.startsWith("Mozilla/") ?? false;
}
