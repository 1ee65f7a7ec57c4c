import type { Context } from "hono";
import type { Child, PropsWithChildren } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Instant } from "../../../../lib/time.js";
import type { Refusal } from "../../../../protocol/problems.js";
import type { Summary } from "../../views.js";
import { moneyIn, plural, timeLeft } from "./format.js";
import { Action, type Element, goodsOf } from "./parts.js";
import type { Site, Visit } from "./site.js";
import { STYLE_VERSION } from "./style.js";

export const MOST_COUNTED = 100;

const SECTIONS = {
  Overview: "",
  Negotiations: "/negotiations",
  Reviews: "/reviews",
  Policy: "/policy",
  Agents: "/agents",
  Health: "/health",
};
export type Section = keyof typeof SECTIONS;

/** What every signed-in page shows. */
export interface Frame {
  readonly visit: Visit;
  readonly section: Section;
  readonly title: string;
  readonly now: Instant;
  readonly paused: boolean;
  readonly waiting: number;
  readonly mostUrgent?: Summary;
  readonly notice?: string;
  readonly error?: string;
}

export function statusOf({ problem }: Refusal): ContentfulStatusCode {
  return problem.status as ContentfulStatusCode;
}

export async function page(
  c: Context,
  document: Element,
  status: ContentfulStatusCode = 200,
): Promise<Response> {
  return c.html(`<!doctype html>${await document.toString()}`, status);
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
      <body>{children}</body>
    </html>
  );
}

export function Alert({ text }: { text?: string }): Element {
  return (
    <>
      {text && (
        <p class="banner bad" role="alert">
          {text}
        </p>
      )}
    </>
  );
}

function WaitingBanner({ visit, waiting, mostUrgent, now }: Frame): Element {
  const number = waiting >= MOST_COUNTED ? `${MOST_COUNTED} or more bids` : plural(waiting, "bid");
  return (
    <div class="banner waiting">
      <p>
        <strong>{`${number} ${waiting === 1 ? "is" : "are"} waiting for you.`}</strong>{" "}
        {mostUrgent?.review &&
          `${moneyIn(mostUrgent.currency)(mostUrgent.last_bid)} for ${goodsOf(mostUrgent)}, ${timeLeft(mostUrgent.review.until, now)} left.`}
      </p>
      <a class="button" href={visit.href("/reviews")}>
        Decide
      </a>
    </div>
  );
}

export function Layout({ frame, children }: { frame: Frame; children?: Child }): Element {
  const { visit, section, title, paused, waiting, notice, error } = frame;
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
            <Action visit={visit} path="/pause">
              <button type="submit">Pause offers</button>
            </Action>
          )}
          <Action visit={visit} path="/sign-out">
            <button type="submit" class="quiet">
              Sign out
            </button>
          </Action>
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
        {waiting > 0 && section !== "Reviews" && <WaitingBanner {...frame} />}
        {paused && (
          <div class="banner bad">
            <p>
              <strong>Offers are paused.</strong> Every agent gets list prices. Offers already made
              stay good.
            </p>
            <Action visit={visit} path="/resume">
              <button type="submit">Resume offers</button>
            </Action>
          </div>
        )}
        {notice && (
          <p class="banner good" role="status">
            {notice}
          </p>
        )}
        <Alert text={error} />
        {children}
      </main>
      <footer>Times and dates are in UTC.</footer>
    </Document>
  );
}
