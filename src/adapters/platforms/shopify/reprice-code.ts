import { z } from "zod";
import type { Job, JobHandler, NextRun } from "../../../core/jobs/jobs.js";
import { hidingCode } from "../../../core/negotiation/ids.js";
import { type Instant, MINUTE } from "../../../lib/time.js";
import { formatMoney, type Minor } from "../../../protocol/money.js";
import type { PlatformContext } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { deactivateCode } from "./revoke-code.js";
import { Money, toMinor } from "./values.js";

// A code is an amount off, so it must follow its variant's price. Asking Shopify, and not waiting
// for a webhook or a sync, also serves the shops that have neither.

export const REPRICE = "shopify-reprice";
const EVERY_MS = MINUTE;

const OpenCode = z.object({
  reference: z.string(),
  code: z.string(),
  id: z.string(),
  variantId: z.string(),
  quantity: z.int(),
  currency: z.string(),
  /** The offer's. */
  total: z.int(),
  firstAmount: z.int(),
  endsAt: z.number(),
});
export type OpenCode = z.output<typeof OpenCode>;

export interface Reduction {
  readonly amount: Minor;
  readonly minimum: Minor;
}

const STATE_FRAGMENT = `fragment CodeReduction on DiscountCodeNode {
  codeDiscount { ... on DiscountCodeBasic {
    status asyncUsageCount
    minimumRequirement {
      ... on DiscountMinimumSubtotal { greaterThanOrEqualToSubtotal { amount currencyCode } }
    }
    customerGets { value { ... on DiscountAmount { amount { amount currencyCode } } } }
  } }
}`;

const State = z
  .object({
    codeDiscount: z.object({
      status: z.string(),
      asyncUsageCount: z.int(),
      minimumRequirement: z.object({ greaterThanOrEqualToSubtotal: Money }),
      customerGets: z.object({ value: z.object({ amount: Money }) }),
    }),
  })
  .transform(({ codeDiscount }) => codeDiscount);
type State = z.output<typeof State>;

const WATCH = {
  query: `query WatchCode($code: String!, $variantId: ID!) {
    productVariant(id: $variantId) { price }
    codeDiscountNodeByCode(code: $code) { ...CodeReduction }
  } ${STATE_FRAGMENT}`,
  data: z.object({
    productVariant: z.object({ price: z.string() }).nullable(),
    codeDiscountNodeByCode: State.nullable(),
  }),
};

const UPDATE = {
  query: `mutation RepriceCode($id: ID!, $input: DiscountCodeBasicInput!) {
    discountCodeBasicUpdate(id: $id, basicCodeDiscount: $input) {
      codeDiscountNode { ...CodeReduction }
    }
  } ${STATE_FRAGMENT}`,
  data: z.object({
    discountCodeBasicUpdate: z.object({ codeDiscountNode: State.nullable().catch(null) }),
  }),
};

/** The part of a code's input that says how much it takes off, and from what spend on. */
export function reductionInput(
  { amount, minimum }: Reduction,
  currency: string,
): { customerGets: object; minimumRequirement: object } {
  const discountAmount = { amount: formatMoney(amount, currency), appliesOnEachItem: false };
  return {
    customerGets: { value: { discountAmount } },
    // Unlike a minimum quantity, this holds the total up from the moment that the price is cut.
    minimumRequirement: {
      subtotal: { greaterThanOrEqualToSubtotal: formatMoney(minimum, currency) },
    },
  };
}

export function repriceJob(open: OpenCode, now: Instant): Job {
  return {
    id: `${REPRICE}:${open.reference}`,
    kind: REPRICE,
    runAt: now + EVERY_MS,
    payload: open,
  };
}

export function repriceHandler(
  admin: Admin,
  { now, log }: Pick<PlatformContext, "now" | "log">,
): JobHandler {
  async function follow(open: OpenCode, signal: AbortSignal): Promise<NextRun | undefined> {
    const { code, id, variantId, currency } = open;
    if (now() >= open.endsAt) return undefined;
    const seen = await admin(WATCH, { code, variantId }, signal);
    const { productVariant, codeDiscountNodeByCode: state } = seen;
    if (!productVariant || state?.status !== "ACTIVE" || state.asyncUsageCount) return undefined;

    const price = toMinor({ amount: productVariant.price, currencyCode: currency });
    const wanted = reductionAt(price, open);
    if (!gives(state, wanted)) {
      const updated = await admin(UPDATE, { id, input: reductionInput(wanted, currency) }, signal);
      if (!gives(updated.discountCodeBasicUpdate.codeDiscountNode, wanted)) {
        await deactivateCode(admin, id, signal);
        log("warn", "shopify_code_ended", { reference: open.reference });
        return undefined;
      }
    }
    return repriceJob(open, now());
  }

  return async ({ payload }, signal) => {
    const open = OpenCode.parse(payload);
    return hidingCode(open.code, () => follow(open, signal));
  };
}

/**
 * Shopify refuses an amount of nothing, so one minor unit keeps the code for a price that comes
 * back. The amount never grows, or a mistyped price would leave a large one behind when corrected.
 */
function reductionAt(price: Minor, { quantity, total, firstAmount }: OpenCode): Reduction {
  const minimum = Math.max(price * quantity, total + 1);
  return { minimum, amount: Math.min(minimum - total, firstAmount) };
}

function gives(state: State | null, { amount, minimum }: Reduction): boolean {
  return (
    state !== null &&
    toMinor(state.customerGets.value.amount) === amount &&
    toMinor(state.minimumRequirement.greaterThanOrEqualToSubtotal) === minimum
  );
}
