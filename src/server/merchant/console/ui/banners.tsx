// What is in front of the merchant on every page, until it is settled.

import type { Child } from "hono/jsx";
import { noticeWarnings, showNotices } from "../../notices.js";
import { failingCheckouts } from "../../platform-failures.js";
import type { MerchantServices } from "../../state.js";
import { summaryOf } from "../../views.js";
import { limitsHealth } from "../../withdrawals.js";
import { ActionForm, type Element, goodsOf } from "./components.js";
import { moneyIn, plural, timeLeft } from "./format.js";
import type { Visit } from "./site.js";

/** Bids and stuck jobs are counted up to this many. */
const MAX_COUNTED = 100;

export interface Banner {
  readonly headline: string;
  readonly text?: string;
  /** The page that settles it. */
  readonly path: string;
  readonly query?: Record<string, string>;
  readonly button: string;
}

/** The costliest first. */
export async function readBanners(services: MerchantServices): Promise<Banner[]> {
  const readers = [held, belowLimits, unrevoked, checkouts, waiting, unsent];
  return (await Promise.all(readers.map((read) => read(services)))).flatMap(
    (banner) => banner ?? [],
  );
}

async function held({ changes }: MerchantServices): Promise<Banner | undefined> {
  const found = (await changes.latest()).filter(({ status }) => status === "held").length;
  if (found === 0) return undefined;
  return {
    headline: `${plural(found, "change")} could cost you money, and ${isOrAre(found)} held.`,
    text: "The old limits apply until you decide.",
    path: "/health",
    button: "Look",
  };
}

async function belowLimits(services: MerchantServices): Promise<Banner | undefined> {
  // Every page waits for this, so a long count is left to its job.
  const { offers_below_limits: found, counting_offers: isCounting } = await limitsHealth(
    services,
    1,
  );
  if (!found) return undefined;
  return {
    headline: `${isCounting ? "At least " : ""}${plural(found, "live offer")} ${isOrAre(found)} below your limits.`,
    text: "An offer can be paid until you withdraw it, or it runs out.",
    path: "/withdrawals",
    query: { below_limits: "true" },
    button: "Withdraw…",
  };
}

async function unrevoked({ jobs }: MerchantServices): Promise<Banner | undefined> {
  const found = (await jobs.failing(MAX_COUNTED)).filter(({ kind }) => kind === "revoke").length;
  if (found === 0) return undefined;
  return {
    headline: `${counted(found, "checkout link")} could not be withdrawn from your shop.`,
    text: "Such a link, or its code, may still be paid.",
    path: "/health",
    button: "See why",
  };
}

async function checkouts(services: MerchantServices): Promise<Banner | undefined> {
  const headline = await failingCheckouts(services);
  return headline ? { headline, path: "/health", button: "See the cause" } : undefined;
}

async function waiting({ reports, now }: MerchantServices): Promise<Banner | undefined> {
  const found = await reports.countWaiting(now(), MAX_COUNTED);
  const [history] = found > 0 ? (await reports.waiting(now(), { limit: 1 })).histories : [];
  if (!history) return undefined;
  const first = summaryOf(history, now());
  return {
    headline: `${counted(found, "bid")} ${isOrAre(found)} waiting for you.`,
    text:
      first.review &&
      `${moneyIn(first.currency)(first.last_bid ?? first.total)} for ${goodsOf(first)}, ${timeLeft(first.review.until, now())} left.`,
    path: "/reviews",
    button: "Decide",
  };
}

async function unsent(services: MerchantServices): Promise<Banner | undefined> {
  if (noticeWarnings(await showNotices(services)).length === 0) return undefined;
  return { headline: "A message to you could not be sent.", path: "/notices", button: "Mend it" };
}

function counted(found: number, noun: string): string {
  return found >= MAX_COUNTED ? `${MAX_COUNTED} or more ${noun}s` : plural(found, noun);
}

function isOrAre(found: number): string {
  return found === 1 ? "is" : "are";
}

export function Banners({ visit, banners }: { visit: Visit; banners: readonly Banner[] }): Element {
  return (
    <>
      {banners.map(({ headline, text, path, query, button }) => (
        <Strip tone="waiting" headline={headline} text={text}>
          <a class="button" href={visit.href(path, query)}>
            {button}
          </a>
        </Strip>
      ))}
    </>
  );
}

export function Paused({ visit }: { visit: Visit }): Element {
  const text = (
    <>
      Every agent gets list prices. Offers already made stay good unless you{" "}
      <a href={visit.href("/withdrawals", { all: "true" })}>withdraw them</a>.
    </>
  );
  return (
    <Strip tone="bad" headline="Offers are paused." text={text}>
      <ActionForm visit={visit} path="/resume">
        <button type="submit">Resume offers</button>
      </ActionForm>
    </Strip>
  );
}

function Strip(props: { tone: string; headline: string; text: Child; children: Child }): Element {
  return (
    <div class={`banner ${props.tone}`}>
      <p>
        <strong>{props.headline}</strong> {props.text}
      </p>
      {props.children}
    </div>
  );
}
