import type { Context } from "hono";
import type { Child, PropsWithChildren } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Refusal, Result } from "../../../../protocol/problems.js";
import type { MerchantServices } from "../../state.js";
import { type Banner, Banners, Paused } from "./banners.js";
import { ActionForm, type Element, ShopCalendar, WrongFields } from "./components.js";
import { refusalInWords, wrongFields } from "./refusals.js";
import type { Fields, Site, Visit } from "./site.js";
import { STYLE_VERSION } from "./style.js";

const SECTIONS = {
  Overview: "",
  Negotiations: "/negotiations",
  Reviews: "/reviews",
  Policy: "/policy",
  Learning: "/learning",
  Agents: "/agents",
  Notices: "/notices",
  Health: "/health",
};
type Section = keyof typeof SECTIONS;

/** Reads what one page shows, through the same functions as the merchant API. */
export type Page = (
  services: MerchantServices,
  /** `typed` is the form that has just been refused, so that the page can keep what it held. */
  request: { visit: Visit; query: Fields; id: string; typed?: Fields },
) => Promise<{
  section: Section;
  title?: string;
  /** Absent if the refusal leaves nothing to show. */
  body?: Child;
  refusal?: Refusal;
}>;

/** What every signed-in page shows around its body. */
interface Frame {
  readonly visit: Visit;
  readonly section: Section;
  readonly title: string;
  readonly paused: boolean;
  /** The reports have counted every change. */
  readonly isCurrent: boolean;
  readonly banners: readonly Banner[];
  readonly notice?: string;
  readonly refusal?: Refusal;
}

export function Layout({ frame, children }: { frame: Frame; children?: Child }): Element {
  const { visit, section, title, paused, notice, refusal } = frame;
  return (
    <Document site={visit} title={title}>
      <header>
        <a class="skip" href="#main">
          Skip to the content
        </a>
        <p class="brand">
          {visit.storeName} <small>Agent offers</small>
        </p>
        <div class="switches">
          {!paused && (
            <ActionForm visit={visit} path="/pause">
              <button type="submit">Pause offers</button>
            </ActionForm>
          )}
          <ActionForm visit={visit} path="/sign-out">
            <button type="submit" class="quiet">
              Sign out
            </button>
          </ActionForm>
        </div>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, path]) => (
            <a href={visit.href(path)} aria-current={name === section ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
      </header>
      <main id="main">
        {notice && (
          <p class="banner good" role="status">
            {notice}
          </p>
        )}
        <Alert id="error" text={refusal && refusalInWords(refusal)} />
        <Banners visit={visit} banners={frame.banners} />
        {paused && <Paused visit={visit} />}
        {!frame.isCurrent && (
          <p class="banner waiting">
            The reports are not up to date yet, so figures and searches may be incomplete.
          </p>
        )}
        <WrongFields.Provider value={wrongFields(refusal)}>{children}</WrongFields.Provider>
      </main>
      <footer>Times and dates are in {visit.calendar.zone.replaceAll("_", " ")}.</footer>
    </Document>
  );
}

export function Document({
  site,
  title,
  children,
}: PropsWithChildren<{ site: Site; title: string }>): Element {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · ${site.storeName}`}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href={site.href("/style.css", { v: STYLE_VERSION })} />
      </head>
      <body>
        <ShopCalendar.Provider value={site.calendar}>{children}</ShopCalendar.Provider>
      </body>
    </html>
  );
}

export function Alert({ id, text }: { id?: string; text?: string }): Element {
  return (
    <>
      {text && (
        <p id={id} class="banner bad" role="alert">
          {text}
        </p>
      )}
    </>
  );
}

export function statusOf({ problem }: Refusal): ContentfulStatusCode {
  return problem.status as ContentfulStatusCode;
}

export async function htmlResponse(
  c: Context,
  document: Element,
  status: ContentfulStatusCode = 200,
): Promise<Response> {
  return c.html(`<!doctype html>${await document.toString()}`, status);
}

/** A page with only a message, for a visitor who may not be signed in. */
export function messageResponse(
  c: Context,
  site: Site,
  status: ContentfulStatusCode,
  title: string,
  text: string,
): Promise<Response> {
  const document = (
    <Document site={site} title={title}>
      <main class="card narrow">
        <h1>{title}</h1>
        <p>{text}</p>
        <a href={site.href("")}>Go to the console</a>
      </main>
    </Document>
  );
  return htmlResponse(c, document, status);
}

export function refusalIn(result?: Result<unknown>): Refusal | undefined {
  return result?.ok ? undefined : result;
}

export function valueIn<T>(result?: Result<T>): T | undefined {
  return result?.ok ? result.value : undefined;
}
