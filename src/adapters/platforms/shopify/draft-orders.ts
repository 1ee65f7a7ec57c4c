// An offer as a checkout link: the invoice of a draft order that has the offer's prices.

import { z } from "zod";
import type { Created, Intent, Revocation } from "../../../core/negotiation/checkout.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import { PermanentError } from "../../../lib/errors.js";
import { sleep } from "../../../lib/timeout.js";
import { formatMoney, sum } from "../../../protocol/money.js";
import { type Admin, unlessDenied } from "./admin-api.js";
import { automaticDiscounts, freeShippingFor } from "./automatic-discounts.js";
import type { OtherMarket } from "./markets.js";
import { orderOfDraft, orderWithTag } from "./order-lookups.js";
import { type Markets, shopifyCountry, type UnitPrices, withPrices } from "./prices.js";
import { taxBasisOf } from "./shop.js";
import {
  anyOf,
  assertDone,
  assertMade,
  assertTerms,
  Money,
  Node,
  toMinor,
  UserErrors,
} from "./values.js";
import { resolveLines, type ShopLine } from "./variants.js";

/** Every draft has this tag, so that a merchant can filter for our drafts and their orders. */
const OUR_TAG = "agent-offers";

/** As many as one query reads back. */
export const MAX_DRAFT_LINES = 250;

const READY_WAITS_MS = [200, 500, 1000, 2000];

const DRAFT_FRAGMENT = `fragment Draft on DraftOrder {
  id ready invoiceUrl poNumber tags taxesIncluded acceptAutomaticDiscounts allowDiscountCodesInCheckout
  subtotalPriceSet { presentmentMoney { amount currencyCode } }
  lineItems(first: ${MAX_DRAFT_LINES}) {
    nodes { quantity variant { id } discountedTotalSet { presentmentMoney { amount currencyCode } } }
  }
}`;

const Presented = z.object({ presentmentMoney: Money }).transform((bag) => bag.presentmentMoney);

const Draft = Node.extend({
  ready: z.boolean(),
  invoiceUrl: z.string().nullable(),
  poNumber: z.string().nullable(),
  tags: z.array(z.string()),
  taxesIncluded: z.boolean(),
  acceptAutomaticDiscounts: z.boolean().nullable(),
  allowDiscountCodesInCheckout: z.boolean(),
  subtotalPriceSet: Presented,
  lineItems: z.object({
    nodes: z.array(
      z.object({ quantity: z.int(), variant: Node.nullable(), discountedTotalSet: Presented }),
    ),
  }),
});
type Draft = z.output<typeof Draft>;

const DraftState = Node.extend({ status: z.string(), tags: z.array(z.string()) });
type DraftState = z.output<typeof DraftState>;

const CREATE = {
  query: `mutation CreateDraft($input: DraftOrderInput!) {
    draftOrderCreate(input: $input) { draftOrder { ...Draft } userErrors { message } }
  } ${DRAFT_FRAGMENT}`,
  data: z.object({
    draftOrderCreate: z.object({ draftOrder: Draft.nullable(), userErrors: UserErrors }),
  }),
};

const READ = {
  query: `query ReadDraft($id: ID!) { draftOrder(id: $id) { ...Draft } } ${DRAFT_FRAGMENT}`,
  data: z.object({ draftOrder: Draft }),
};

const STATE = {
  query: "query DraftState($id: ID!) { draftOrder(id: $id) { id status tags } }",
  data: z.object({ draftOrder: DraftState.nullable() }),
};

const FIND = {
  query: `query FindDrafts($search: String!) {
    draftOrders(first: 10, query: $search) { nodes { id status tags } }
  }`,
  data: z.object({ draftOrders: z.object({ nodes: z.array(DraftState) }) }),
};

const DELETE = {
  query: `mutation DeleteDraft($input: DraftOrderDeleteInput!) {
    draftOrderDelete(input: $input) { deletedId userErrors { message } }
  }`,
  data: z.object({ draftOrderDelete: z.object({ userErrors: UserErrors }) }),
};

export async function createDraft(
  admin: Admin,
  intent: Intent,
  markets: Markets,
  signal: AbortSignal,
): Promise<Created> {
  const found = await resolveLines(admin, orderLinesOf(intent), signal);
  const { shop, lines } = await withPrices(admin, found, markets, signal);
  if (intent.buyerType === "consumer")
    assertNotAboveList(intent, lines.slice(0, intent.lines.length));
  const discounts = await automaticDiscounts(admin, signal).catch(unlessDenied);
  // Free shipping's minimum is in the shop's currency, and a market has its own tax basis.
  const input =
    intent.currency === shop.currencyCode
      ? draftInput(intent, lines, discounts && freeShippingFor(intent, discounts))
      : {
          ...draftInput(intent, lines),
          ...inMarket(intent.currency, shopifyCountry(markets.local)),
        };
  const { draftOrderCreate } = await admin(CREATE, { input }, signal);
  assertMade("draft order", draftOrderCreate.userErrors);
  let draft = draftOrderCreate.draftOrder;
  if (!draft) throw new Error("Shopify made no draft order.");
  for (const wait of READY_WAITS_MS) {
    if (draft.ready) break;
    await sleep(wait, signal);
    const read: { draftOrder: Draft } = await admin(READ, { id: draft.id }, signal);
    draft = read.draftOrder;
  }
  return readBack(draft, intent, lines);
}

/** A price in another currency cannot be compared, and the link charges the offer's currency. */
function assertNotAboveList(
  { currency, total }: Intent,
  lines: readonly (ShopLine & UnitPrices)[],
): void {
  if (lines.some(({ local }) => local.currencyCode !== currency)) return;
  if (total <= sum(lines, ({ local, quantity }) => toMinor(local) * quantity)) return;
  throw new PermanentError("The buyer's market has these goods for less than the offer.");
}

function draftInput(
  { currency, reference, buyerReference }: Intent,
  lines: readonly ShopLine[],
  freeShipping?: string,
): object {
  const money = (amount: number): Money => ({
    amount: formatMoney(amount, currency),
    currencyCode: currency,
  });
  return {
    // Tags pass to the order, and unlike notes and attributes a buyer cannot write them.
    tags: [OUR_TAG, reference],
    poNumber: buyerReference,
    presentmentCurrencyCode: currency,
    acceptAutomaticDiscounts: false,
    allowDiscountCodesInCheckout: false,
    shippingLine: freeShipping && { title: freeShipping, priceWithCurrency: money(0) },
    lineItems: lines.map(({ variantId, quantity, unitPrice }) => ({
      variantId,
      quantity,
      priceOverride: money(unitPrice),
    })),
  };
}

/** A draft's address picks its market. */
function inMarket(currency: string, countryCode: string | undefined): object {
  return { presentmentCurrencyCode: currency, shippingAddress: countryCode && { countryCode } };
}

function readBack(draft: Draft, intent: Intent, lines: readonly ShopLine[]): Created {
  if (!draft.ready || !draft.invoiceUrl) {
    throw new Error("Shopify's draft order cannot be paid yet.");
  }
  const asked = new Map(lines.map((line) => [line.variantId, line]));
  const made = draft.lineItems.nodes.map((item) => ({
    ...item,
    line: asked.get(item.variant?.id ?? ""),
  }));
  assertTerms("draft order", {
    "automatic discounts": draft.acceptAutomaticDiscounts === false,
    "discount codes": !draft.allowDiscountCodesInCheckout,
    tags: draft.tags.includes(intent.reference),
    lines: made.every(
      ({ line, quantity, discountedTotalSet }) =>
        line && toMinor(discountedTotalSet) === line.unitPrice * quantity,
    ),
  });
  return {
    handoff: { url: draft.invoiceUrl },
    readBack: {
      currency: draft.subtotalPriceSet.currencyCode,
      tax: taxBasisOf(draft),
      total: toMinor(draft.subtotalPriceSet),
      lines: made.flatMap(({ line, quantity }) => (line ? [{ sku: line.sku, quantity }] : [])),
      buyerReference: draft.poNumber ?? undefined,
    },
    memo: draft.id,
  };
}

/** Makes a draft and deletes it at once. Only a real one shows some permissions, and a market's tax basis. */
export async function tryDraft(
  admin: Admin,
  variantId: string,
  signal: AbortSignal,
  market?: OtherMarket,
): Promise<Pick<Draft, "taxesIncluded"> | null> {
  const input = {
    tags: [OUR_TAG],
    lineItems: [{ variantId, quantity: 1 }],
    ...(market && inMarket(market.store.currency, market.country)),
  };
  const { draftOrder } = (await admin(CREATE, { input }, signal)).draftOrderCreate;
  if (draftOrder) await deleteDraft(admin, draftOrder.id, signal);
  return draftOrder;
}

async function deleteDraft(admin: Admin, id: string, signal: AbortSignal): Promise<void> {
  const { draftOrderDelete } = await admin(DELETE, { input: { id } }, signal);
  assertDone("delete the draft order", draftOrderDelete.userErrors);
}

/** Deletes the reference's open drafts. Returns the order, if one was completed. */
export async function deleteDrafts(
  admin: Admin,
  revocation: Pick<Revocation, "reference" | "memo">,
  signal: AbortSignal,
): Promise<string | undefined> {
  let order: string | undefined;
  for (const { id, status } of await findDrafts(admin, revocation, signal)) {
    if (status === "COMPLETED") {
      order = (await orderOfDraft(admin, id, signal)) ?? id;
    } else {
      await deleteDraft(admin, id, signal);
    }
  }
  // A draft can be paid between its reading and its deletion. Only its order shows that.
  return order ?? orderWithTag(admin, revocation.reference, signal);
}

async function findDrafts(
  admin: Admin,
  { reference, memo }: Pick<Revocation, "reference" | "memo">,
  signal: AbortSignal,
): Promise<DraftState[]> {
  if (memo) {
    const { draftOrder } = await admin(STATE, { id: memo }, signal);
    return draftOrder ? [draftOrder] : [];
  }
  const { draftOrders } = await admin(FIND, { search: anyOf("tag", [reference]) }, signal);
  return draftOrders.nodes.filter(({ tags }) => tags.includes(reference));
}
