// What every page of the form shares: the frame, the style, the headers and the links.
import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { publicUrl, type StoreConfig } from "../../../config/store.js";
import { hashOf } from "../../../lib/crypto.js";
import { PATHS } from "../../../protocol/constants.js";
import type { Refusal } from "../../../protocol/problems.js";
import type { Disclosure } from "../../../protocol/responses.js";
import { ACCEPT_SIGNATURE } from "../../../protocol/signature-requirements.js";
import { refusalResponse } from "../translate.js";

const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f5f2, #151719);
  --card: light-dark(#fff, #1f2225);
  --ink: light-dark(#1b1e21, #eceef0);
  --quiet: light-dark(#555c63, #aab1b8);
  --rule: light-dark(#dcdedb, #393e43);
  --accent: light-dark(#14594a, #7fd6bf);
  --fault: light-dark(#a32018, #ff9d94);
}
* { box-sizing: border-box }
body {
  max-width: 40rem; margin: 0 auto; padding: 1.25rem 1rem 3rem;
  font: 1rem/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page);
  overflow-wrap: anywhere;
}
header { margin-bottom: 1.5rem; font-weight: 600 }
header a { color: inherit; text-decoration: none }
h1 { margin: 0 0 1rem; font-size: 1.6rem; line-height: 1.2 }
h2 { margin: 0; font-size: 1.1rem }
a { color: var(--accent) }
p, ul { margin: 0 }
section, .card {
  display: grid; gap: .75rem; margin-bottom: 1rem; padding: 1.25rem;
  background: var(--card); border: 1px solid var(--rule); border-radius: .5rem;
}
form { display: grid; gap: .75rem }
label { display: block; font-weight: 600 }
input, select, button, .button {
  min-height: 2.75rem; padding: .5rem .75rem; font: inherit; border-radius: .375rem;
}
input, select {
  width: 100%; margin-top: .25rem; font-weight: 400; color: inherit; background: var(--card);
  border: 1px solid var(--quiet);
}
button, .button {
  justify-self: start; padding-inline: 1.25rem; font-weight: 600; text-align: center;
  color: var(--card); background: var(--accent); border: 1px solid var(--accent);
  display: inline-block; text-decoration: none; cursor: pointer;
}
button.second { color: var(--accent); background: none }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px }
.fields { display: grid; gap: .75rem 1rem; grid-template-columns: 1fr 1fr; align-items: end }
fieldset { display: grid; gap: .75rem; min-width: 0; margin: 0; padding: 0; border: 0 }
legend { margin-bottom: .5rem; padding: 0; font-weight: 600 }
.tick { display: flex; gap: .6rem; align-items: center; font-weight: 400 }
.tick input { flex: none; width: 1.5rem; margin: 0 }
.price { font-size: 2rem; font-weight: 700; line-height: 1.25 }
.quiet { color: var(--quiet); font-size: .9rem; font-weight: 400 }
.labels { padding-left: .75rem; border-left: 3px solid var(--accent) }
.labels p + p { margin-top: .25rem }
.code {
  display: block; margin-top: .375rem; padding: .75rem .25rem; text-align: center;
  font: 700 clamp(1rem, 4.8vw, 1.4rem) ui-monospace, monospace;
  border: 2px dashed var(--accent); border-radius: .375rem; user-select: all;
}
.request { padding: .75rem; border: 2px dashed var(--accent); border-radius: .375rem; user-select: all }
summary { padding-block: .25rem; cursor: pointer }
.products { padding: 0; list-style: none }
.products li { display: flex; gap: 1rem; justify-content: space-between; padding: .6rem 0 }
.products li + li { border-top: 1px solid var(--rule) }
.products span { flex: none }
ul { padding-left: 1.1rem }
[role=alert], .void { border-color: var(--fault); color: var(--fault) }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .5rem 0; text-align: left; vertical-align: top }
:is(th, td) + * { padding-left: .75rem; text-align: right; white-space: nowrap }
tbody tr { border-top: 1px solid var(--rule); break-inside: avoid }
.total { font-size: 1.1rem; font-weight: 700 }
.proof { display: block; font-size: .7rem; line-height: 1.3; word-break: break-all; user-select: all }
@media print {
  :root { color-scheme: light; --page: #fff; font-size: 10pt }
  body { max-width: none; padding: 0 }
  section { padding: .75rem 0 0; border-width: 1px 0 0; border-radius: 0; break-inside: avoid }
  .goods { display: block; break-inside: auto }
  .void { padding: .75rem; border-width: 3px }
}
@page { margin: 18mm }
@media (max-width: 30rem) {
  .fields { grid-template-columns: 1fr }
  tr { display: grid; grid-template-columns: 1fr 2fr 2fr }
  tr > :first-child, .total td { grid-column: 1 / -1 }
  tr > :first-child { padding-bottom: 0 }
  button, .button { justify-self: stretch }
}
`;

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  // A shared cache would give one buyer's form token or offer to the next buyer.
  "cache-control": "no-store",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${hashOf(STYLE)}'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'`,
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  "accept-signature": ACCEPT_SIGNATURE,
};

interface PageProps {
  readonly store: StoreConfig;
  readonly title: string;
  readonly alert?: string;
  readonly children?: Child;
}

export function Page({ store, title, alert, children }: PageProps): JSX.Element {
  return (
    <>
      {raw("<!doctype html>")}
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>{`${title} · ${store.name}`}</title>
          <style>{raw(STYLE)}</style>
        </head>
        <body>
          <header>
            <a href={store.url} rel="noreferrer">
              {store.name}
            </a>
          </header>
          <main>
            <h1>{title}</h1>
            {alert && (
              <p class="card" role="alert">
                {alert}
              </p>
            )}
            {children}
          </main>
        </body>
      </html>
    </>
  );
}

export function Labels({
  disclosure,
  children,
}: {
  disclosure: Disclosure;
  children?: Child;
}): JSX.Element {
  return (
    <div class="labels">
      {disclosure.labels.map(({ language, text }) => (
        <p lang={language}>
          <strong>{text}</strong>
        </p>
      ))}
      <p>{disclosure.statement}</p>
      {children}
    </div>
  );
}

interface FieldProps {
  readonly name: string;
  readonly label: string;
  readonly hint?: string;
  readonly [attribute: string]: unknown;
}

export function Field({ name, label, hint, ...attributes }: FieldProps): JSX.Element {
  return (
    <label>
      {label} {hint && <span class="quiet">{hint}</span>}
      <input name={name} {...attributes} />
    </label>
  );
}

/** The form's addresses, from the root of the gateway's origin. */
export interface Links {
  readonly home: string;
  product(sku: string, currency?: string): string;
  offer(offerId: string): string;
}

export function linksFor(store: StoreConfig): Links {
  const home = new URL(publicUrl(store) + PATHS.form).pathname;
  return {
    home,
    product: (sku, currency = store.currency) =>
      `${home}?${new URLSearchParams({ sku, ...(currency !== store.currency && { currency }) })}`,
    offer: (offerId) => `${home}/${encodeURIComponent(offerId)}`,
  };
}

export async function pageResponse(element: JSX.Element, refusal?: Refusal): Promise<Response> {
  const html = String(await element);
  return refusal
    ? refusalResponse(refusal, html, HEADERS)
    : new Response(html, { headers: HEADERS });
}

export function seeOther(location: string): Response {
  return new Response(null, { status: 303, headers: { location, "cache-control": "no-store" } });
}
