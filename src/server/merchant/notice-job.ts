// Tells the merchant what needs them. A job looks at the store's state, so no request writes a row for
// it, and whatever gathers between two messages makes one digest.
//
// Each line is built from named fields. An offer's price, a change's summary and a platform's error
// stay out, because a floor or a cost can follow from them.

import { calendarOf } from "../../config/store.js";
import type { JobHandlers } from "../../core/jobs/jobs.js";
import type { Notice } from "../../core/reporting/notices.js";
import type { History } from "../../core/reporting/reports.js";
import { plainText } from "../../lib/plain-text.js";
import { DAY, HOUR, type Instant, MINUTE, toTheMinute } from "../../lib/time.js";
import { budgetHealth } from "./budget.js";
import { deliver, noticeOf, type Route } from "./notices.js";
import { platformFailures } from "./platform-failures.js";
import type { MerchantServices } from "./state.js";
import { summaryOf } from "./views.js";

const LOOK_EVERY_MS = MINUTE;
/** After a message, what comes next is gathered for this long. */
const QUIET_MS = 10 * MINUTE;
const MAX_BIDS = 100;
const MAX_LINES_OF_A_KIND = 5;

const KINDS = {
  change: { one: "a change is held", many: "changes are held", page: "/health", remember: 0 },
  platform: {
    one: "a platform is failing",
    many: "things are failing",
    page: "/health",
    remember: HOUR,
  },
  budget: {
    one: "today's discount budget is spent",
    many: "budgets are spent",
    page: "/health",
    remember: DAY,
  },
  bid: { one: "a bid waits for you", many: "bids wait for you", page: "/reviews", remember: 0 },
};

interface Matter {
  readonly kind: keyof typeof KINDS;
  /** The merchant is told of each key once. */
  readonly key: string;
  readonly line: string;
}

/** The job's payload. A stored format. */
interface Watch {
  readonly route: Route;
  /** When each key is forgotten if it stays away. The delay keeps one that comes and goes from nagging. */
  readonly told?: Readonly<Record<string, Instant>>;
}

export function noticeHandlers(services: MerchantServices): JobHandlers {
  return {
    async notices({ payload }) {
      const { route, told = {} } = payload as Watch;
      const settings = await services.noticeSettings.read();
      if (!settings?.[route]) return undefined;
      const matters = await mattersNow(services);
      const news = matters.filter(({ key }) => !(key in told));
      if (news.length > 0) await deliver(services, settings, route, digestOf(services, news));

      const now = services.now();
      const kept = Object.entries(told).filter(([, forgetAt]) => forgetAt > now);
      const present = matters.map(({ key, kind }) => [key, now + KINDS[kind].remember]);
      const next: Watch = { route, told: Object.fromEntries([...kept, ...present]) };
      return { runAt: now + (news.length > 0 ? QUIET_MS : LOOK_EVERY_MS), payload: next };
    },
  };
}

async function mattersNow(services: MerchantServices): Promise<Matter[]> {
  const [waiting, changes, budget, failures] = await Promise.all([
    services.reports.waiting(services.now(), { limit: MAX_BIDS }),
    services.changes.latest(),
    budgetHealth(services),
    platformFailures(services),
  ]);
  const matters = waiting.histories.map((history) => bidOf(services, history));
  for (const { id, subject } of changes.filter(({ status }) => status === "held")) {
    const line = `A change to the ${subject} is held. The old limits apply until you confirm or discard it.`;
    matters.push({ kind: "change", key: id, line });
  }
  if (budget?.spent) {
    const line = "Today's discount budget is spent. Until midnight, agents get list prices.";
    matters.push({ kind: "budget", key: `budget ${budget.day}`, line });
  }
  return [...matters, ...failures.map((failure): Matter => ({ ...failure, kind: "platform" }))];
}

function bidOf({ config, now }: MerchantServices, history: History): Matter {
  const { offer_id, agent, lines, last_bid, list_total, currency } = summaryOf(history, now());
  const calendar = calendarOf(config.store);
  const until = toTheMinute(calendar.localTime(history.negotiation.review?.until ?? 0));
  const [first, ...rest] = lines.map(
    ({ quantity, title }) => `${quantity} × “${plainText(title, 80)}”`,
  );
  const goods = rest.length > 0 ? `${first} and ${rest.length} more` : first;
  const asks = last_bid ? `bids ${last_bid} ${currency} for` : "asks for terms on";
  // Only the host, because a stranger can write anything in the rest of its address.
  const line = `${plainText(new URL(agent).host, 100)} ${asks} ${goods}, listed at ${list_total} ${currency}. Decide by ${until} (${calendar.zone}).`;
  return { kind: "bid", key: offer_id, line };
}

function digestOf({ config }: MerchantServices, news: readonly Matter[]): Notice {
  const groups = Object.entries(KINDS)
    .map(([kind, words]) => ({ ...words, found: news.filter((matter) => matter.kind === kind) }))
    .filter(({ found }) => found.length > 0);
  const topics = groups.map(({ one, many, found: { length } }) =>
    length === 1 ? one : `${length}${length === MAX_BIDS ? " or more" : ""} ${many}`,
  );
  const lines = groups.flatMap(({ found }) => {
    const left = found.length - MAX_LINES_OF_A_KIND;
    const shown = found.slice(0, MAX_LINES_OF_A_KIND).map(({ line }) => line);
    return left > 0 ? [...shown, `And ${left} more.`] : shown;
  });
  return noticeOf(config.store, topics.join(", "), lines, groups[0]?.page ?? "");
}
