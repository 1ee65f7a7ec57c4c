// Finds the order that paid for a draft or used a code. Each lookup gives the order's number, or
// nothing if the app may not read orders, because revoking must work even then.

import { z } from "zod";
import { type Admin, unlessDenied } from "./admin-api.js";
import { anyOf, Node, numericId } from "./values.js";

type OrderLookup = (admin: Admin, key: string, signal: AbortSignal) => Promise<string | undefined>;

const ORDER_OF_DRAFT = {
  query: "query OrderOfDraft($id: ID!) { draftOrder(id: $id) { order { id } } }",
  data: z.object({ draftOrder: z.object({ order: Node.nullable() }).nullable() }),
};

export const orderOfDraft: OrderLookup = async (admin, id, signal) => {
  const data = await admin(ORDER_OF_DRAFT, { id }, signal).catch(unlessDenied);
  const order = data?.draftOrder?.order;
  return order ? numericId(order.id) : undefined;
};

export const orderWithTag = orderSearch("OrdersWithTag", "tag", "tags", (a, b) => a === b);

export const orderWithCode = orderSearch(
  "OrdersWithCode",
  "discount_code",
  "discountCodes",
  (a, b) => a.toUpperCase() === b.toUpperCase(),
);

/** Shopify's search by `filter` matches loosely, so each order's `field` is compared as well. */
function orderSearch(
  name: string,
  filter: string,
  field: "tags" | "discountCodes",
  isSame: (a: string, b: string) => boolean,
): OrderLookup {
  const list = { [field]: z.array(z.string()) } as Record<typeof field, z.ZodArray<z.ZodString>>;
  const operation = {
    query: `query ${name}($search: String!) {
      orders(first: 10, query: $search) { nodes { id ${field} } }
    }`,
    data: z.object({
      orders: z.object({ nodes: z.array(Node.extend(list)) }),
    }),
  };
  return async (admin, key, signal) => {
    const data = await admin(operation, { search: anyOf(filter, [key]) }, signal).catch(
      unlessDenied,
    );
    const order = data?.orders.nodes.find((node) => node[field].some((each) => isSame(each, key)));
    return order && numericId(order.id);
  };
}
