// The frame of the pages that a buyer sees on opening a handoff's link, and the plainest of them.

import { html, raw } from "hono/html";
import type { StoreConfig } from "../../../config/store.js";
import { hashOf } from "../../../lib/crypto.js";

const STYLE = `
:root { color-scheme: light dark }
body {
  max-width: 34rem; margin: 0 auto; padding: 3rem 1.25rem;
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { font-size: 1.6rem; line-height: 1.2 }
h2, legend { padding: 0; font-size: 1.1rem; font-weight: 700 }
section { margin: 1rem 0; padding: 0 1rem; border: 1px solid #8886; border-radius: .5rem }
form, fieldset { display: grid; gap: .75rem; min-width: 0; margin: 0; padding: 0; border: 0 }
form p, form h2 { margin: 0 }
input:not([type=radio]), select, button {
  box-sizing: border-box; width: 100%; min-height: 2.75rem; padding: .5rem .75rem; font: inherit;
}
button { cursor: pointer }
button:not([name]) { font-weight: 700; color: #fff; background: #14594a; border: 0; border-radius: .375rem }
label:has([type=radio]) { padding: .5rem 0 }
small { opacity: .8 }
.price { font-size: 2rem }
.fault { color: light-dark(#a32018, #ff9d94); font-weight: 600 }
`;

/** The link's address is the right to pay the offer, so it is neither kept nor passed on. */
const PRIVATE = { "cache-control": "no-store", "referrer-policy": "no-referrer" };

const HEADERS = {
  ...PRIVATE,
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${hashOf(STYLE)}'; frame-ancestors 'none'`,
  "x-robots-tag": "noindex",
};

export interface Notice {
  readonly status: number;
  readonly title: string;
  readonly text: string;
}

export function noticePage(store: StoreConfig, { status, title, text }: Notice): Promise<Response> {
  return buyerPage(store, { status, title }, html`<p>${text}</p>`);
}

export async function buyerPage(
  store: StoreConfig,
  { status, title }: Omit<Notice, "text">,
  content: ReturnType<typeof html>,
): Promise<Response> {
  const page = await html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · ${store.name}</title>
<style>${raw(STYLE)}</style>
<main>
<h1>${title}</h1>
${content}
<p><a href="${store.url}">Go to ${store.name}</a></p>
</main>
</html>`;
  return new Response(String(page), { status, headers: HEADERS });
}

/** Sends the buyer on to the page that takes the payment. */
export function redirectBuyer(location: string): Response {
  return new Response(null, { status: 303, headers: { ...PRIVATE, location } });
}
