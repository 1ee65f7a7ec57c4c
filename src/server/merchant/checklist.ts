// What stands between a new store and its first sale. Each step is judged from the store, never ticked.

import type { Config } from "../../config/schema.js";
import { publicUrl } from "../../config/store.js";
import type { NegotiationStage } from "../../core/reporting/reports.js";
import { urlFault } from "../../lib/fetch-public.js";
import { showNotices } from "./notices.js";
import { failingCheckouts } from "./platform-failures.js";
import { showPolicy } from "./policy.js";
import type { MerchantServices } from "./state.js";

/** The limits are judged by the catalog's first products. */
const SAMPLE = 50;
const LIVE_CHECK = "Run `agent-offers check --live`, which tries it as an agent would.";

export interface Step {
  readonly id: "products" | "limits" | "address" | "checkout" | "notices" | "sale";
  readonly title: string;
  readonly done: boolean;
  /** What to do, unless it is done. */
  readonly advice?: string;
}

/**
 * @route GET /agent-offers/merchant/checklist
 * Gives the `steps` for going live, each with `id`, `title`, `done` and `advice`.
 */
export async function checklist(services: MerchantServices): Promise<Step[]> {
  const { config, catalog, controls, liveCheck, now } = services;
  const [policy, isStale, paused, checked, failing, { email, webhook }, offered, accepted, sold] =
    await Promise.all([
      // A shop's own catalog may be failing, and the list must still show then.
      showPolicy(services, { limit: SAMPLE }).catch(() => undefined),
      catalog.isStale?.(now()),
      controls.isPaused(),
      liveCheck.read(),
      failingCheckouts(services),
      showNotices(services),
      hasAny(services),
      hasAny(services, "accepted"),
      hasAny(services, "redeemed"),
    ]);
  const products = policy?.ok ? policy.value.products : [];
  const hasRoom = products.some(({ deepest, list_price }) => deepest.lowest_offer !== list_price);
  const address = publicUrl(config.store);
  const isReached = offered || checked?.address === address;
  const isTold = [email, webhook].some(({ last_sent_at, error }) => last_sent_at && !error);
  return [
    step("products", "Your products are in", [
      !policy && "Your catalog does not answer.",
      products.length === 0 && "Import your catalog, or connect your shop.",
      isStale && "The catalog is too old to price from.",
    ]),
    step("limits", "Your limits leave room for an offer", [
      !hasRoom &&
        !accepted &&
        "Set the most that you will take off. Until then agents get list prices.",
      paused && "Offers are paused.",
    ]),
    step("address", "Agents can reach the store", [
      addressFault(config),
      !isReached && `No signed agent has had an offer yet. ${LIVE_CHECK}`,
    ]),
    step("checkout", "An accepted offer reaches your checkout", [
      failing,
      !accepted && !checked?.hasCheckout && `No checkout has been made yet. ${LIVE_CHECK}`,
    ]),
    step("notices", "You are told when something needs you", [
      !isTold && "Give an email address or a webhook, and send a test message.",
    ]),
    step("sale", "A first order is paid", [
      !sold && "This is done when your checkout confirms an order that used an offer.",
    ]),
  ];
}

/** Why agents on the internet cannot use the gateway's address. */
export function addressFault({ store }: Config): string | undefined {
  const address = publicUrl(store);
  const fault = urlFault(new URL(address), false);
  return fault && `${address} ${fault}, so only you can reach it.`;
}

/** Whether a stored negotiation has got this far. */
export async function hasAny(
  { reports }: MerchantServices,
  stage?: NegotiationStage,
): Promise<boolean> {
  return (await reports.list({ stage }, { limit: 1 })).histories.length > 0;
}

function step(
  id: Step["id"],
  title: string,
  faults: readonly (string | false | undefined)[],
): Step {
  const advice = faults.find((fault): fault is string => Boolean(fault));
  return { id, title, done: advice === undefined, advice };
}
