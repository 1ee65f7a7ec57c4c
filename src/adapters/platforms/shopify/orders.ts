import { z } from "zod";
import type { Admin } from "./admin-api.js";
import { AccessDenied } from "./credentials.js";
import { anyOf, Node, numericId } from "./values.js";

const ORDER_OF_DRAFT = {
  query: "query OrderOfDraft($id: ID!) { draftOrder(id: $id) { order { id } } }",
  data: z.object({ draftOrder: z.object({ order: Node.nullable() }).nullable() }),
};

const ORDERS_WITH_CODE = {
  query: `query OrdersWithCode($search: String!) {
    orders(first: 10, query: $search) { nodes { id discountCodes } }
  }`,
  data: z.object({
    orders: z.object({ nodes: z.array(Node.extend({ discountCodes: z.array(z.string()) })) }),
  }),
};

const ORDERS_WITH_TAG = {
  query: `query OrdersWithTag($search: String!) {
    orders(first: 10, query: $search) { nodes { id tags } }
  }`,
  data: z.object({
    orders: z.object({ nodes: z.array(Node.extend({ tags: z.array(z.string()) })) }),
  }),
};

export async function orderOfDraft(
  admin: Admin,
  id: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const data = await admin(ORDER_OF_DRAFT, { id }, signal).catch(unlessDenied);
  const order = data?.draftOrder?.order;
  return order ? numericId(order.id) : undefined;
}

export async function orderWithCode(
  admin: Admin,
  code: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const search = anyOf("discount_code", [code]);
  const data = await admin(ORDERS_WITH_CODE, { search }, signal).catch(unlessDenied);
  const order = data?.orders.nodes.find(({ discountCodes }) =>
    discountCodes.some((used) => used.toUpperCase() === code.toUpperCase()),
  );
  return order && numericId(order.id);
}

export async function orderWithTag(
  admin: Admin,
  tag: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const search = anyOf("tag", [tag]);
  const data = await admin(ORDERS_WITH_TAG, { search }, signal).catch(unlessDenied);
  const order = data?.orders.nodes.find(({ tags }) => tags.includes(tag));
  return order && numericId(order.id);
}

/** An app that may not read orders must still be able to revoke. */
function unlessDenied(error: unknown): undefined {
  if (error instanceof AccessDenied) return undefined;
  throw error;
}
