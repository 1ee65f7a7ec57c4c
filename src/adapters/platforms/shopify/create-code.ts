import { z } from "zod";
import type { Jobs } from "../../../core/jobs/jobs.js";
import type { Created, Deal, Intent } from "../../../core/negotiation/checkout.js";
import { type Instant, MINUTE, SECOND, timestamp } from "../../../lib/time.js";
import type { Minor } from "../../../protocol/money.js";
import type { Admin } from "./admin-api.js";
import { reductionInput, repriceJob } from "./reprice-code.js";
import {
  assertDone,
  assertTerms,
  codeTitle,
  Money,
  Node,
  numericId,
  Shop,
  taxBasisOf,
  toMinor,
  UserErrors,
} from "./values.js";
import { resolveLines } from "./variants.js";

/** The code must work at once, even if our clock is ahead of Shopify's. */
const START_EARLY_MS = 5 * MINUTE;

const PRICE = {
  query: `query VariantPrice($id: ID!) {
    shop { currencyCode taxesIncluded }
    productVariant(id: $id) { price }
  }`,
  data: z.object({ shop: Shop, productVariant: z.object({ price: z.string() }) }),
};

const CREATE = {
  query: `mutation CreateCode($input: DiscountCodeBasicInput!) {
    discountCodeBasicCreate(basicCodeDiscount: $input) {
      codeDiscountNode { id }
      userErrors { code message }
    }
  }`,
  data: z.object({ discountCodeBasicCreate: z.object({ userErrors: UserErrors }) }),
};

const Nodes = z.object({ nodes: z.array(Node) });

const Discount = z.object({
  title: z.string(),
  status: z.string(),
  endsAt: z.string().nullable(),
  usageLimit: z.int().nullable(),
  combinesWith: z.record(z.string(), z.boolean()),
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
        combinesWith { orderDiscounts productDiscounts shippingDiscounts }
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

interface Terms {
  readonly intent: Intent;
  readonly variantId: string;
  /** What the offered units cost in the shop now. */
  readonly cartTotal: Minor;
  readonly endsAt: Instant;
}

/**
 * Shopify pools a code's minimum over its variants, so with two lines the mix could be changed.
 * And it refuses a code that takes nothing off.
 */
export function codeEnforces({ lines, total, listTotal }: Deal): boolean {
  return lines.length === 1 && total < listTotal;
}

export async function createCode(
  admin: Admin,
  intent: Intent,
  {
    shopUrl,
    jobs,
    now,
    signal,
  }: { shopUrl: string; jobs: Jobs; now: Instant; signal: AbortSignal },
): Promise<Created> {
  const { code, reference, currency, total } = intent;
  const [line] = await resolveLines(admin, intent.lines, signal);
  if (!line) throw new TypeError("A deal has at least one line.");
  const { sku, variantId, quantity } = line;

  // A code is an amount off, so it is worked out from today's price, not the offer's list price.
  const { shop, productVariant } = await admin(PRICE, { id: variantId }, signal);
  if (shop.currencyCode !== currency) {
    throw new Error(`Shopify's codes are in ${shop.currencyCode}, not ${currency}.`);
  }
  const cartTotal = toMinor({ amount: productVariant.price, ...shop }) * quantity;
  if (cartTotal <= total) {
    throw new Error("Shopify's price has fallen to the offer's or below, so no code can match it.");
  }

  // Shopify keeps whole seconds.
  const endsAt = Math.floor(intent.expiresAt / SECOND) * SECOND;
  const terms = { intent, variantId, cartTotal, endsAt };
  const made = await admin(CREATE, { input: codeInput(terms, now) }, signal);
  // A taken code may be this intent's own. Its title will tell.
  const errors = made.discountCodeBasicCreate.userErrors.filter((error) => error.code !== "TAKEN");
  assertDone("make the discount code", errors);

  const { id, codeDiscount } = (await admin(READ, { code }, signal)).codeDiscountNodeByCode;
  assertEnforced(codeDiscount, terms);
  const open = { reference, code, id, variantId, quantity, currency, total, endsAt };
  await jobs.schedule(repriceJob({ ...open, firstAmount: cartTotal - total }, now));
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

function codeInput({ intent, variantId, cartTotal, endsAt }: Terms, now: Instant): object {
  const reduction = { amount: cartTotal - intent.total, minimum: cartTotal };
  const { customerGets, minimumRequirement } = reductionInput(reduction, intent.currency);
  return {
    title: codeTitle(intent.reference),
    code: intent.code,
    startsAt: timestamp(now - START_EARLY_MS),
    endsAt: timestamp(endsAt),
    usageLimit: 1,
    context: { all: "ALL" },
    combinesWith: { orderDiscounts: false, productDiscounts: false, shippingDiscounts: false },
    customerGets: { ...customerGets, items: { products: { productVariantsToAdd: [variantId] } } },
    minimumRequirement,
  };
}

function assertEnforced(made: Discount, { intent, variantId, cartTotal, endsAt }: Terms): void {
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
