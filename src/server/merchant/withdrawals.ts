// Withdrawing offers, as the merchant API, the console and health ask for it.

import { z } from "zod";
import { calendarOf } from "../../config/store.js";
import { countBelowLimits } from "../../core/negotiation/below-limits.js";
import { countSelected, type Selector, withdraw } from "../../core/negotiation/withdrawals.js";
import { errorText } from "../../lib/errors.js";
import { identifier, Sku } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { AgentText } from "./inputs.js";
import { agentsMeant } from "./known-agents.js";
import { findHistory } from "./negotiations.js";
import type { MerchantServices } from "./state.js";

const Yes = z.literal(true, "must be true, or left out");

const Selectors = z.strictObject({
  offer_id: identifier(200).optional(),
  agent: AgentText.optional(),
  sku: Sku.optional(),
  since: z
    .union([z.iso.datetime({ offset: true }), z.iso.date()], {
      error: "must be a time such as 2027-01-04T09:00:00Z, or a date",
    })
    .optional(),
  below_limits: Yes.optional(),
  all: Yes.optional(),
});

// Strict, because a misspelt `dry_run` would otherwise withdraw for good.
const WithdrawalRequest = Selectors.extend({ dry_run: z.boolean().optional() });

export interface Withdrawn {
  readonly withdrawn: number;
}

/**
 * @route POST /agent-offers/merchant/withdrawals
 * Takes back the unpaid offers that one selector names, and answers `{withdrawn}`, their count.
 * `offer_id` is one negotiation, `sku` each offer that holds it, and `since` the offers made,
 * countered or approved since a time, or a date in `store.time_zone`. `below_limits` is the offers
 * under the limits now in force. `dry_run` only counts.
 */
export async function withdrawOffers(
  services: MerchantServices,
  input: unknown,
): Promise<Result<Withdrawn>> {
  const request = parseInput(WithdrawalRequest, input);
  if (!request.ok) return request;
  const { dry_run: isDryRun, ...selectors } = request.value;
  const selector = await selectorOf(services, selectors);
  if (!selector.ok) return selector;
  if (isDryRun) return ok({ withdrawn: await countSelected(services, selector.value) });

  const result = await withdraw(services, selector.value);
  if (!result.ok) return result;
  services.log("info", "offers_withdrawn", { ...selectors, withdrawn: result.value });
  return ok({ withdrawn: result.value });
}

async function selectorOf(
  services: MerchantServices,
  selectors: z.infer<typeof Selectors>,
): Promise<Result<Selector>> {
  if (Object.values(selectors).filter((value) => value !== undefined).length !== 1) {
    const names = Object.keys(Selectors.shape).join(", ");
    return refuse("invalid_message", `Say which offers to withdraw, by exactly one of: ${names}.`);
  }
  const { offer_id: offerId, agent, sku, since, all } = selectors;
  if (offerId !== undefined) {
    const history = await findHistory(services, offerId);
    return history.ok ? ok({ negotiation: history.value.negotiation }) : history;
  }
  if (agent !== undefined) return ok({ agents: await agentsMeant(services, agent) });
  if (sku !== undefined) return ok({ sku });
  if (since !== undefined)
    return ok({ since: calendarOf(services.config.store).read(since) ?? Date.parse(since) });
  return ok(all ? { all } : { belowLimits: true });
}

export interface LimitsHealth {
  /** How many live offers are under the limits now in force. Absent if they cannot be counted. */
  readonly offers_below_limits?: number;
  /** Set while that count is unfinished, and so may be too low. */
  readonly counting_offers?: true;
}

/** A shop's own catalog may be failing, and health must still answer then. */
export async function limitsHealth(
  services: MerchantServices,
  maxPages?: number,
): Promise<LimitsHealth> {
  try {
    const { found, rest } = await countBelowLimits(services, maxPages);
    return { offers_below_limits: found, counting_offers: rest && true };
  } catch (error) {
    services.log("warn", "count_failed", { cause: errorText(error) });
    return {};
  }
}

export function limitsWarnings(health: LimitsHealth): string[] {
  const { offers_below_limits: found, counting_offers: isCounting } = health;
  if (found === undefined)
    return ["The live offers cannot be checked against your limits. The log has the cause."];
  if (found === 0) return [];
  const offers = found === 1 ? "1 live offer is" : `${found} live offers are`;
  return [
    `${isCounting ? "At least " : ""}${offers} below the limits now in force, and can be paid until withdrawn.`,
  ];
}
