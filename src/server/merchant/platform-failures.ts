// What is going wrong between the gateway and the shop's platform, in words that quote no error.

import { NEVER } from "../../core/jobs/jobs.js";
import type { CheckoutFailures } from "../../core/reporting/reports.js";
import type { MerchantServices } from "./state.js";

/** One failure may be a blip. */
const FAILED_CHECKOUTS = 2;
/** About two minutes of tries. */
const FAILED_TRIES = 6;
const MAX_JOBS = 50;

const PLATFORM_WORK: Readonly<Record<string, string>> = {
  revoke: "Withdraw a checkout link or code",
  reconcile: "Look up a payment",
};

export interface PlatformFailure {
  readonly key: string;
  readonly line: string;
}

/** How the merchant is told of the jobs that call a platform, by kind. */
export function platformWork({ platformJobLabels }: MerchantServices): Record<string, string> {
  return { ...PLATFORM_WORK, ...platformJobLabels };
}

export async function failingCheckouts({ reports }: MerchantServices): Promise<string | undefined> {
  return checkoutsWarning(await reports.checkoutFailures());
}

export function checkoutsWarning({
  count = 0,
}: Partial<CheckoutFailures> = {}): string | undefined {
  if (count < FAILED_CHECKOUTS) return undefined;
  return `The last ${count} checkouts for accepted offers could not be made, so agents cannot buy.`;
}

export async function platformFailures(services: MerchantServices): Promise<PlatformFailure[]> {
  const { jobs, catalog, now } = services;
  const [checkouts, failing, isStale] = await Promise.all([
    failingCheckouts(services),
    jobs.failing(MAX_JOBS),
    catalog.isStale?.(now()),
  ]);
  const stuck = failing.filter(
    ({ attempts, runAt }) => attempts >= FAILED_TRIES || runAt === NEVER,
  );
  const work = Object.entries(platformWork(services)).filter(([kind]) =>
    stuck.some((job) => job.kind === kind),
  );
  return [
    ...(checkouts ? [{ key: "checkouts", line: checkouts }] : []),
    ...(isStale
      ? [{ key: "stale", line: "The catalog is too old to price from, so agents get list prices." }]
      : []),
    ...work.map(([key, label]) => ({ key, line: `This work keeps failing: ${label}.` })),
  ];
}
