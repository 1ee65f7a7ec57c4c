// An offer as a single-use discount code: made, kept in step with the price, and revoked.

import { z } from "zod";
import type { Job, JobHandler, Jobs, NextRun } from "../../../core/jobs/jobs.js";
import type { Created, Deal, Intent, Revocation } from "../../../core/negotiation/checkout.js";
import { hidingCode } from "../../../core/negotiation/codes.js";
import { PermanentError } from "../../../lib/errors.js";
import { type Instant, MINUTE, SECOND, timestamp } from "../../../lib/time.js";
import { formatMoney, type Minor } from "../../../protocol/money.js";
import type { PlatformServices } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { orderWithCode } from "./order-lookups.js";
import {
  MARKET_PARAMETERS,
  type Markets,
  marketVariables,
  PRICES_FRAGMENT,
  Prices,
  type UnitPrices,
  unitPrices,
  withPrices,
} from "./prices.js";
import { taxBasisOf } from "./shop.js";
import {
  assertDone,
  assertMade,
  assertTerms,
  Money,
  Node,
  Nodes,
  numericId,
  toMinor,
  UserErrors,
} from "./values.js";
import { resolveLines } from "./variants.js";

export const REPRICE_JOB = "shopify-reprice";
const REPRICE_EVERY_MS = MINUTE;

/** The code must work at once, even if our clock is ahead of Shopify's. */
const START_EARLY_MS = 5 * MINUTE;

/**
 * A code's minimum spend counts all its variants together, so with two lines a buyer could change
 * the quantities. Shopify also refuses a code that takes nothing off.
 */
export function codeEnforces({ lines, total, listTotal }: Deal): boolean {
  return lines.length === 1 && total < listTotal;
}

/** The title marks a discount as the one made for this reference. */
function codeTitle(reference: string): string {
  return `Agent offer ${reference}`;
}

// Creating a code

const CREATE = {
  query: `mutation CreateCode($input: DiscountCodeBasicInput!) {
    discountCodeBasicCreate(basicCodeDiscount: $input) {
      codeDiscountNode { id }
      userErrors { code message }
    }
  }`,
  data: z.object({ discountCodeBasicCreate: z.object({ userErrors: UserErrors }) }),
};

const Discount = z.object({
  title: z.string(),
  status: z.string(),
  endsAt: z.string().nullable(),
  usageLimit: z.int().nullable(),
  combinesWith: z.object({ orderDiscounts: z.boolean(), productDiscounts: z.boolean() }),
  minimumRequirement: z.object({ greaterThanOrEqualToSubtotal: Money }),
  customerGets: z.object({
    value: z.object({ amount: Money, appliesOnEachItem: z.boolean() }),
    items: z.object({ products: Nodes, productVariants: Nodes }),
  }),
});
type Discount = z.output<typeof Discount>;

const READ = {
  query: `query ReadCode($code: String!) {
    codeDiscountNodeByCode(code: $code) {
      id
      codeDiscount { ... on DiscountCodeBasic {
        title status endsAt usageLimit
        combinesWith { orderDiscounts productDiscounts }
        minimumRequirement {
          ... on DiscountMinimumSubtotal { greaterThanOrEqualToSubtotal { amount currencyCode } }
        }
        customerGets {
          value { ... on DiscountAmount { amount { amount currencyCode } appliesOnEachItem } }
          items { ... on DiscountProducts {
            products(first: 1) { nodes { id } }
            productVariants(first: 2) { nodes { id } }
          } }
        }
      } }
    }
  }`,
  data: z.object({ codeDiscountNodeByCode: Node.extend({ codeDiscount: Discount }) }),
};

interface CodeTerms {
  readonly intent: Intent;
  readonly variantId: string;
  /** What the offered units cost in the shop now. */
  readonly cartTotal: Minor;
  readonly endsAt: Instant;
}

interface CodeContext {
  readonly shopUrl: string;
  readonly markets: Markets;
  readonly jobs: Jobs;
  readonly now: Instant;
  readonly signal: AbortSignal;
}

/**
 * A code works in every market, and an agent can name any. One that made up a dearer market's price
 * would take too much off at home.
 */
function marketFault({ home, local }: UnitPrices): string | undefined {
  if (local.currencyCode !== home.currencyCode) {
    return `the buyer's market sells in ${local.currencyCode}`;
  }
  return toMinor(local) > toMinor(home) ? "the buyer's market has a higher price" : undefined;
}

export async function createCode(
  admin: Admin,
  intent: Intent,
  { shopUrl, markets, jobs, now, signal }: CodeContext,
): Promise<Created> {
  const { code, reference, currency, total } = intent;
  const found = await resolveLines(admin, intent.lines, signal);
  // A code is an amount off, so it is worked out from today's price, not the offer's list price.
  const { shop, lines } = await withPrices(admin, found, markets, signal);
  const [line] = lines;
  if (!line) throw new TypeError("A deal has at least one line.");
  const { sku, variantId, quantity, maxCartTotal = intent.listTotal } = line;
  if (shop.currencyCode !== currency) {
    throw new PermanentError(`Shopify's codes are in ${shop.currencyCode}, not ${currency}.`);
  }
  const fault = marketFault(line);
  if (fault) throw new PermanentError(`No code can give the offer, because ${fault}.`);
  const cartTotal = toMinor(line.local) * quantity;
  if (cartTotal <= total) {
    throw new PermanentError(
      "Shopify's price has fallen to the offer's or below, so no code can match it.",
    );
  }
  if (cartTotal > maxCartTotal) {
    throw new PermanentError(
      "Shopify's price has risen too far since the offer for a code to make it up.",
    );
  }

  // Shopify keeps whole seconds.
  const endsAt = Math.floor(intent.expiresAt / SECOND) * SECOND;
  const terms = { intent, variantId, cartTotal, endsAt };
  const made = await admin(CREATE, { input: codeInput(terms, now) }, signal);
  // If the code is taken, an earlier try of this intent may have made it. The title is checked below.
  const errors = made.discountCodeBasicCreate.userErrors.filter((error) => error.code !== "TAKEN");
  assertMade("discount code", errors);

  const { id, codeDiscount } = (await admin(READ, { code }, signal)).codeDiscountNodeByCode;
  assertEnforced(codeDiscount, terms);
  const open = { reference, code, id, variantId, quantity, currency, total, endsAt };
  await jobs.schedule(repriceJob({ ...open, maxCartTotal, markets }, now));
  const { amount } = codeDiscount.customerGets.value;
  return {
    handoff: {
      code,
      url: `${shopUrl}/cart/${numericId(variantId)}:${quantity}?discount=${encodeURIComponent(code)}`,
      items: [{ id: variantId, quantity }],
    },
    readBack: {
      currency: amount.currencyCode,
      tax: taxBasisOf(shop),
      total: cartTotal - toMinor(amount),
      lines: [{ sku, quantity }],
    },
    memo: id,
  };
}

function codeInput({ intent, variantId, cartTotal, endsAt }: CodeTerms, now: Instant): object {
  const reduction = { amount: cartTotal - intent.total, minimum: cartTotal };
  const { customerGets, minimumRequirement } = reductionInput(reduction, intent.currency);
  return {
    title: codeTitle(intent.reference),
    code: intent.code,
    startsAt: timestamp(now - START_EARLY_MS),
    endsAt: timestamp(endsAt),
    usageLimit: 1,
    context: { all: "ALL" },
    // Otherwise the code would cost the buyer the shop's free shipping.
    combinesWith: { orderDiscounts: false, productDiscounts: false, shippingDiscounts: true },
    customerGets: { ...customerGets, items: { products: { productVariantsToAdd: [variantId] } } },
    minimumRequirement,
  };
}

interface Reduction {
  readonly amount: Minor;
  readonly minimum: Minor;
}

/** The part of a code's input that says how much it takes off, and from what spend on. */
function reductionInput(
  { amount, minimum }: Reduction,
  currency: string,
): { customerGets: object; minimumRequirement: object } {
  const discountAmount = { amount: formatMoney(amount, currency), appliesOnEachItem: false };
  return {
    customerGets: { value: { discountAmount } },
    // With a minimum spend, and not a minimum quantity, a price cut cannot take the total below the
    // offer.
    minimumRequirement: {
      subtotal: { greaterThanOrEqualToSubtotal: formatMoney(minimum, currency) },
    },
  };
}

function assertEnforced(made: Discount, { intent, variantId, cartTotal, endsAt }: CodeTerms): void {
  const { products, productVariants } = made.customerGets.items;
  const entitled = [...products.nodes, ...productVariants.nodes];
  assertTerms("discount code", {
    title: made.title === codeTitle(intent.reference),
    status: made.status === "ACTIVE",
    expiry: Date.parse(made.endsAt ?? "") === endsAt,
    "usage limit": made.usageLimit === 1,
    combinations: !Object.values(made.combinesWith).includes(true),
    minimum: toMinor(made.minimumRequirement.greaterThanOrEqualToSubtotal) === cartTotal,
    "once per order": !made.customerGets.value.appliesOnEachItem,
    goods: entitled.length === 1 && entitled[0]?.id === variantId,
  });
}

// Following the price

/** The payload of the job that reprices a code. */
const OpenCode = z.object({
  reference: z.string(),
  code: z.string(),
  id: z.string(),
  variantId: z.string(),
  quantity: z.int(),
  currency: z.string(),
  /** The offer's total. */
  total: z.int(),
  /** Past this the code ends. A job stored in format 1 has what the code first took off instead. */
  maxCartTotal: z.number().optional(),
  firstAmount: z.int().default(0),
  endsAt: z.number(),
  markets: z.object({ home: z.string(), local: z.string() }).partial().default({}),
});
type OpenCode = z.output<typeof OpenCode>;

const REDUCTION_FRAGMENT = `fragment CodeReduction on DiscountCodeNode {
  codeDiscount { ... on DiscountCodeBasic {
    status asyncUsageCount
    minimumRequirement {
      ... on DiscountMinimumSubtotal { greaterThanOrEqualToSubtotal { amount currencyCode } }
    }
    customerGets { value { ... on DiscountAmount { amount { amount currencyCode } } } }
  } }
}`;

const ReductionState = z
  .object({
    codeDiscount: z.object({
      status: z.string(),
      asyncUsageCount: z.int(),
      minimumRequirement: z.object({ greaterThanOrEqualToSubtotal: Money }),
      customerGets: z.object({ value: z.object({ amount: Money }) }),
    }),
  })
  .transform(({ codeDiscount }) => codeDiscount);
type ReductionState = z.output<typeof ReductionState>;

const WATCH = {
  query: `query WatchCode($code: String!, $variantId: ID!, ${MARKET_PARAMETERS}) {
    productVariant(id: $variantId) { ...Prices }
    codeDiscountNodeByCode(code: $code) { ...CodeReduction }
  } ${REDUCTION_FRAGMENT} ${PRICES_FRAGMENT}`,
  data: z.object({
    productVariant: Prices.nullable(),
    codeDiscountNodeByCode: ReductionState.nullable(),
  }),
};

const UPDATE = {
  query: `mutation RepriceCode($id: ID!, $input: DiscountCodeBasicInput!) {
    discountCodeBasicUpdate(id: $id, basicCodeDiscount: $input) {
      codeDiscountNode { ...CodeReduction }
    }
  } ${REDUCTION_FRAGMENT}`,
  data: z.object({
    discountCodeBasicUpdate: z.object({ codeDiscountNode: ReductionState.nullable().catch(null) }),
  }),
};

function repriceJob(open: z.input<typeof OpenCode>, now: Instant): Job {
  return {
    id: `${REPRICE_JOB}:${open.reference}`,
    kind: REPRICE_JOB,
    runAt: now + REPRICE_EVERY_MS,
    payload: open,
  };
}

/**
 * A code takes a fixed amount off, so it must change whenever its variant's price does. This job
 * polls Shopify, because a shop may have set up neither webhooks nor the catalog sync.
 */
export function repriceHandler(
  admin: Admin,
  { now, log }: Pick<PlatformServices, "now" | "log">,
): JobHandler {
  async function reprice(open: OpenCode, signal: AbortSignal): Promise<NextRun | undefined> {
    const { code, id, variantId, currency } = open;
    if (now() >= open.endsAt) return undefined;
    const seen = await admin(WATCH, { code, variantId, ...marketVariables(open.markets) }, signal);
    const { productVariant, codeDiscountNodeByCode: state } = seen;
    if (!productVariant || state?.status !== "ACTIVE" || state.asyncUsageCount) return undefined;

    const prices = unitPrices(productVariant, currency);
    const fault = marketFault(prices);
    const wanted = fault ? undefined : reductionAt(toMinor(prices.local), open);
    if (wanted && hasReduction(state, wanted)) return repriceJob(open, now());
    if (wanted) {
      const updated = await admin(UPDATE, { id, input: reductionInput(wanted, currency) }, signal);
      const { codeDiscountNode } = updated.discountCodeBasicUpdate;
      if (hasReduction(codeDiscountNode, wanted)) return repriceJob(open, now());
    }
    await deactivateCode(admin, id, signal);
    const cause = wanted
      ? "Shopify did not take the new amount"
      : (fault ?? "the price rose too far");
    log("warn", "shopify_code_ended", { reference: open.reference, cause });
    return undefined;
  }

  return async ({ payload }, signal) => {
    const open = OpenCode.parse(payload);
    return hidingCode(open.code, () => reprice(open, signal));
  };
}

/**
 * Shopify refuses a code that takes nothing off, so the amount is at least one minor unit, which
 * keeps the code in case the price rises again. Past the bound there is none: a smaller amount would
 * charge the buyer more than was offered.
 */
function reductionAt(price: Minor, open: OpenCode): Reduction | undefined {
  const { quantity, total, firstAmount, maxCartTotal = total + firstAmount } = open;
  if (price * quantity > maxCartTotal) return undefined;
  const minimum = Math.max(price * quantity, total + 1);
  return { minimum, amount: minimum - total };
}

function hasReduction(state: ReductionState | null, { amount, minimum }: Reduction): boolean {
  return (
    state !== null &&
    toMinor(state.customerGets.value.amount) === amount &&
    toMinor(state.minimumRequirement.greaterThanOrEqualToSubtotal) === minimum
  );
}

// Revoking a code

const USAGE = {
  query: `query CodeState($code: String!) {
    codeDiscountNodeByCode(code: $code) {
      id
      codeDiscount { ... on DiscountCodeBasic { title status asyncUsageCount } }
    }
  }`,
  data: z.object({
    codeDiscountNodeByCode: Node.extend({
      codeDiscount: z
        .object({ title: z.string(), status: z.string(), asyncUsageCount: z.int() })
        .partial(),
    }).nullable(),
  }),
};

const MutationResult = z.object({ userErrors: UserErrors });

const DEACTIVATE = {
  query: `mutation DeactivateCode($id: ID!) {
    discountCodeDeactivate(id: $id) { userErrors { message } }
  }`,
  data: z.object({ discountCodeDeactivate: MutationResult }),
};

const DELETE = {
  query: "mutation DeleteCode($id: ID!) { discountCodeDelete(id: $id) { userErrors { message } } }",
  data: z.object({ discountCodeDelete: MutationResult }),
};

/**
 * Ends the reference's code, or returns the order that used it. Shopify reports a use late, so a
 * code that a buyer has seen (it has a memo) is only deactivated, and can be deleted later.
 */
export async function revokeCode(
  admin: Admin,
  { reference, code, memo }: Pick<Revocation, "reference" | "code" | "memo">,
  signal: AbortSignal,
): Promise<string | undefined> {
  const found = (await admin(USAGE, { code }, signal)).codeDiscountNodeByCode;
  if (!found) return undefined;
  const { id, codeDiscount } = found;
  if (id !== memo && codeDiscount.title !== codeTitle(reference)) return undefined;

  const order = await orderWithCode(admin, code, signal);
  if (order || codeDiscount.asyncUsageCount) return order ?? id;

  if (!memo) {
    const { discountCodeDelete } = await admin(DELETE, { id }, signal);
    assertDone("delete the discount code", discountCodeDelete.userErrors);
  } else if (codeDiscount.status !== "EXPIRED") {
    await deactivateCode(admin, id, signal);
  }
  return undefined;
}

async function deactivateCode(admin: Admin, id: string, signal: AbortSignal): Promise<void> {
  const { discountCodeDeactivate } = await admin(DEACTIVATE, { id }, signal);
  assertDone("deactivate the discount code", discountCodeDeactivate.userErrors);
}
