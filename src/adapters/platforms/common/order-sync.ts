// Brings the shop's orders and refunds back: one order when a webhook names it, and on a schedule all
// that have changed, which makes up for any webhook that was missed.

import { z } from "zod";
import type { Job, JobHandlers } from "../../../core/jobs/jobs.js";
import type { Payments } from "../../../core/negotiation/checkout.js";
import type { PaidOrder, Refund } from "../../../core/orders/orders.js";
import type { Log } from "../../../lib/log.js";
import { DAY, type Instant, MINUTE, SECOND } from "../../../lib/time.js";
import type { Result } from "../../../protocol/problems.js";
import type { PlatformServices } from "./platform.js";

const EVERY_MS = 15 * MINUTE;
/** Each read looks this far back into the last, because a shop's search and clock may lag. */
const OVERLAP_MS = 10 * MINUTE;
const PAGE_GAP_MS = SECOND;
/** After this many failures a read starts over, because its cursor may be the cause. */
const MAX_ATTEMPTS_TO_RESUME = 5;
/** About a day. */
const MAX_ATTEMPTS_FOR_ORDER = 35;

/** One order as the shop has it now, without anything about the buyer. */
export interface ShopOrder {
  readonly orderId: string;
  /** What may be the reference of a handoff, such as its tags. Empty until it counts as a sale. */
  readonly references: readonly string[];
  /** The discount codes that it used, likewise. */
  readonly codes: readonly string[];
  /** Absent until it has been paid. */
  readonly paid?: Omit<PaidOrder, "orderId">;
  readonly refunds: readonly Omit<Refund, "orderId">[];
}

export interface OrderSource {
  /** The platform's `name`, which begins the names of its jobs and log events. */
  readonly name: string;
  /**
   * Reads a page of the orders that changed at `since` or later, in at most four requests. `cursor`
   * is null for the first page. It is stored, and should not skip an order when another changes.
   */
  readChanged(since: Instant, cursor: string | null, signal: AbortSignal): Promise<OrderPage>;
  /** Undefined if the shop has no such order. */
  readOrder(orderId: string, signal: AbortSignal): Promise<ShopOrder | undefined>;
}

interface OrderPage {
  /** An id stands for an order that must be read by itself, so that it cannot hold up the rest. */
  readonly orders: readonly (ShopOrder | string)[];
  /** Absent on the last page. */
  readonly next?: string;
}

export interface OrderSync {
  paymentHandlers(payments: Payments): JobHandlers;
  readonly recurring: readonly Job[];
  /** Notes that this order has changed in the shop. A job then reads it. */
  changed(orderId: string): Promise<void>;
  /** Redeems the order's offers, and records what it paid. Safe to repeat. */
  report(order: ShopOrder, payments: Payments): Promise<void>;
}

/** The payload of the recurring job. */
const Progress = z.object({
  since: z.number(),
  /** Of the read that is under way. */
  startedAt: z.number().optional(),
  cursor: z.string().nullable().default(null),
});

function jobKinds(name: string): Record<"all" | "one", string> {
  return { all: `${name}-orders`, one: `${name}-order` };
}

/** For the descriptor's `jobLabels`. */
export function orderJobLabels(name: string, title: string): Record<string, string> {
  const { all, one } = jobKinds(name);
  return { [all]: `Read orders and refunds from ${title}`, [one]: `Read an order from ${title}` };
}

export function orderSync(
  source: OrderSource,
  services: Pick<PlatformServices, "orders" | "jobs" | "now" | "log">,
): OrderSync {
  const { orders, jobs, now, log } = services;
  const kinds = jobKinds(source.name);

  function changed(orderId: string): Promise<void> {
    const id = `${kinds.one}:${orderId}`;
    return jobs.schedule({ id, kind: kinds.one, runAt: now(), payload: orderId });
  }

  async function report(order: ShopOrder, payments: Payments): Promise<void> {
    const { orderId, paid, refunds } = order;
    const results: Result<void>[] = [];
    for (const reference of await referencesOf(order, payments)) {
      results.push(await payments.confirm(reference, { orderId }));
    }
    if (paid) {
      results.push(await orders.record({ ...paid, orderId }));
      for (const refund of refunds) results.push(await orders.refund({ ...refund, orderId }));
    }
    for (const result of results) noteRefusal(log, source.name, orderId, result);
  }

  return {
    changed,
    report,
    // From midnight, so that the first day's sales are whole.
    recurring: [
      { id: kinds.all, kind: kinds.all, runAt: now(), payload: { since: now() - (now() % DAY) } },
    ],
    paymentHandlers: (payments) => ({
      async [kinds.one]({ payload, attempts }, signal) {
        const orderId = z.string().parse(payload);
        if (attempts > MAX_ATTEMPTS_FOR_ORDER) {
          log("error", `${source.name}_order_unread`, { orderId });
          return undefined;
        }
        const order = await source.readOrder(orderId, signal);
        if (order) await report(order, payments);
        return undefined;
      },
      async [kinds.all]({ payload, attempts }, signal) {
        const saved = Progress.parse(payload);
        // A time from a clock that ran ahead would hide every order until then.
        const since = saved.since <= now() ? saved.since : now() - DAY;
        const { startedAt = now() } = saved;
        const cursor = attempts <= MAX_ATTEMPTS_TO_RESUME ? saved.cursor : null;
        const page = await source.readChanged(since, cursor, signal);
        for (const order of page.orders) {
          if (typeof order === "string") await changed(order);
          else await report(order, payments).catch(() => changed(order.orderId));
        }
        return page.next === undefined
          ? { runAt: now() + EVERY_MS, payload: { since: startedAt - OVERLAP_MS } }
          : { runAt: now() + PAGE_GAP_MS, payload: { since, startedAt, cursor: page.next } };
      },
    }),
  };
}

/** Throws if the step is worth another try. A final refusal is only logged, so that the rest goes on. */
export function noteRefusal(
  log: Log,
  platform: string,
  orderId: string,
  result: Result<void>,
): void {
  if (result.ok) return;
  if (result.problem.code === "in_progress") throw new Error(result.problem.detail);
  log("warn", `${platform}_order_refused`, { orderId, cause: result.problem.detail });
}

async function referencesOf(order: ShopOrder, payments: Payments): Promise<Set<string>> {
  const references = new Set<string>();
  for (const reference of order.references) {
    if (await payments.find(reference)) references.add(reference);
  }
  for (const code of order.codes) {
    const reference = await payments.referenceOf(code);
    if (reference) references.add(reference);
  }
  return references;
}
