// Where the merchant is told of what needs them, and how the latest message to each place went.

import { z } from "zod";
import { publicUrl, type StoreConfig } from "../../config/store.js";
import type { Job } from "../../core/jobs/jobs.js";
import { type Notice, PartlySent } from "../../core/reporting/notices.js";
import { errorText } from "../../lib/errors.js";
import { isLoopback, urlFault } from "../../lib/fetch-public.js";
import { plainText } from "../../lib/plain-text.js";
import { type Instant, SECOND, timestamp } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";
import { PATHS } from "../../protocol/constants.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { MerchantServices, NoticeSettings } from "./state.js";
import { optionalTime } from "./views.js";

const ROUTES = ["email", "webhook"] as const;
export type Route = (typeof ROUTES)[number];

const TIMEOUT_MS = 20 * SECOND;
/** A lane of their own, so that a slow mail server delays no revocation. */
const LANE = 1;

const Changes = z.strictObject({
  email: z
    .array(z.email("must be an address such as you@shop.example").max(254))
    .max(10)
    .optional(),
  webhook_url: z.string().max(2000).refine(URL.canParse, "must begin with https://").nullish(),
});

interface DeliveryView {
  readonly last_sent_at?: string;
  /** Why the latest message did not arrive. */
  readonly error?: string;
  readonly failed_at?: string;
}

export interface NoticesView {
  /** `available` is false until the gateway has a mail server or service. */
  readonly email: DeliveryView & { readonly to: readonly string[]; readonly available: boolean };
  /** Only the host, since the rest of the address is a secret. */
  readonly webhook: DeliveryView & { readonly host?: string };
}

/** A store that is itself on loopback is a trial, and may have its webhook there too. */
export function isTrial(store: StoreConfig): boolean {
  return isLoopback(publicUrl(store));
}

/**
 * @route GET /agent-offers/merchant/notices
 * Says where you are told when something needs you: `email: {to, available}` and `webhook: {host}`,
 * each with `last_sent_at`, or `error` and `failed_at`.
 */
export async function showNotices({
  noticeSettings,
  senders,
}: MerchantServices): Promise<NoticesView> {
  const { email, webhook } = (await noticeSettings.read()) ?? {};
  return {
    email: { to: email?.to ?? [], available: senders.email !== undefined, ...deliveryView(email) },
    webhook: { host: webhook && new URL(webhook.to).host, ...deliveryView(webhook) },
  };
}

function deliveryView({
  sentAt,
  failure,
}: Partial<NonNullable<NoticeSettings[Route]>> = {}): DeliveryView {
  return {
    last_sent_at: optionalTime(sentAt),
    error: failure?.cause,
    failed_at: failure && timestamp(failure.at),
  };
}

export function noticeWarnings({ email, webhook }: NoticesView): string[] {
  return Object.entries({ email, webhook }).flatMap(([route, { error }]) =>
    error ? [`The latest message to you by ${route} failed: ${error}`] : [],
  );
}

/**
 * @route POST /agent-offers/merchant/notices
 * Sets your email addresses and the public https address of a Slack webhook, and answers as `GET`
 * does. A field that is left out stays as it is. `[]` and `null` turn one off.
 */
export async function setNotices(
  services: MerchantServices,
  input: unknown,
): Promise<Result<NoticesView>> {
  const parsed = parseInput(Changes, input);
  if (!parsed.ok) return parsed;
  const { noticeSettings, senders, jobs, config, now, log } = services;
  const { email, webhook_url: url } = parsed.value;
  const fault = url && urlFault(new URL(url), isTrial(config.store));
  if (fault) return invalidMessage([{ field: "webhook_url", message: fault }]);
  if (email?.length && !senders.email)
    return invalidMessage([
      { field: "email", message: "needs a mail server, and the gateway has none" },
    ]);

  await noticeSettings.update({}, (stored) => ({
    email: email ? (email.length > 0 ? { to: [...new Set(email)] } : undefined) : stored.email,
    webhook: url === undefined ? stored.webhook : url ? { to: url } : undefined,
  }));
  // A new job has told nobody yet, so a new address hears of all that waits.
  if (email) await jobs.schedule(noticeJob("email", now()));
  if (url !== undefined) await jobs.schedule(noticeJob("webhook", now()));
  log("info", "notices_changed", {});
  return ok(await showNotices(services));
}

function noticeJob(route: Route, runAt: Instant): Job {
  return { id: `notices:${route}`, kind: "notices", lane: LANE, runAt, payload: { route } };
}

/**
 * Sends at once and not by the queue, so that the answer says how it went.
 *
 * @route POST /agent-offers/merchant/notices/test
 * Sends a test message at once, and answers as `GET /notices` does.
 */
export async function testNotices(services: MerchantServices): Promise<Result<NoticesView>> {
  const settings = (await services.noticeSettings.read()) ?? {};
  const routes = ROUTES.filter((route) => settings[route]);
  if (routes.length === 0)
    return refuse(
      "not_found",
      "There is nowhere to send it. Save an email address or a webhook first.",
    );
  const lines = [
    "You will be told here when a bid waits, a change is held, the budget is spent or a platform is failing.",
  ];
  const notice = noticeOf(services.config.store, "a test message", lines, "/notices");
  await Promise.allSettled(routes.map((route) => deliver(services, settings, route, notice)));
  return ok(await showNotices(services));
}

export function noticeOf(
  store: StoreConfig,
  topic: string,
  lines: readonly string[],
  page: string,
): Notice {
  return {
    subject: `${plainText(store.name, 80)}: ${topic}`,
    lines,
    url: publicUrl(store) + PATHS.console + page,
  };
}

/** Records the outcome for the merchant to see, and throws if it is worth another try. */
export async function deliver(
  { senders, noticeSettings, now }: MerchantServices,
  { email, webhook }: NoticeSettings,
  route: Route,
  notice: Notice,
): Promise<void> {
  async function send(signal: AbortSignal): Promise<void> {
    if (route === "webhook") return webhook && senders.webhook(webhook.to, notice, signal);
    if (!senders.email) throw new Error("The gateway no longer has a mail server.");
    return email && senders.email(email.to, notice, signal);
  }

  function record(outcome: object): Promise<void> {
    return noticeSettings.update({}, (stored) => ({
      ...stored,
      [route]: stored[route] && { ...stored[route], ...outcome },
    }));
  }

  try {
    await withTimeout(TIMEOUT_MS, send);
  } catch (error) {
    const cause = plainText(errorText(error), 300);
    await record({ failure: { at: now(), cause } });
    if (error instanceof PartlySent) return;
    throw new Error(cause);
  }
  await record({ sentAt: now(), failure: undefined });
}
