import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { publicUrl, type StoreConfig } from "../../../config/store.js";
import { PATHS } from "../../../protocol/constants.js";
import { STYLE } from "./style.js";

/** The form's addresses, from the root of the gateway's origin. */
export interface Links {
  readonly home: string;
  product(sku: string): string;
  offer(offerId: string): string;
}

export function linksFor(store: StoreConfig): Links {
  const home = new URL(publicUrl(store) + PATHS.form).pathname;
  return {
    home,
    product: (sku) => `${home}?${new URLSearchParams({ sku })}`,
    offer: (offerId) => `${home}/${encodeURIComponent(offerId)}`,
  };
}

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
            <a href={store.url}>{store.name}</a>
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
