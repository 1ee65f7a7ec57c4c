import type { Created } from "agent-offers";
import type { Admin } from "./admin-api.js";

interface Draft {
  readonly currencyCode: string;
  readonly subTotal: number;
  readonly subTotalWithTax: number;
  readonly lines: readonly { quantity: number; productVariant: { sku: string } }[];
}

/** Has Vendure price the offer's cart with the coupon, in a draft order that is then deleted. */
export async function tryCart(
  admin: Admin,
  code: string,
  items: readonly { id: string; quantity: number }[],
): Promise<Created["readBack"]> {
  const { draft } = await admin<{ draft: { id: string } }>(
    "mutation { draft: createDraftOrder { id } }",
  );
  // The code goes on first, so that `revoke` can find a draft that was left behind.
  await admin(
    `mutation ($id: ID!, $code: String!) {
      applyCouponCodeToDraftOrder(orderId: $id, couponCode: $code) { __typename }
    }`,
    { id: draft.id, code },
  );
  for (const { id: productVariantId, quantity } of items) {
    await admin(
      `mutation ($id: ID!, $input: AddItemToDraftOrderInput!) {
        addItemToDraftOrder(orderId: $id, input: $input) { __typename }
      }`,
      { id: draft.id, input: { productVariantId, quantity } },
    );
  }
  const { order, channel } = await admin<{ order: Draft; channel: { pricesIncludeTax: boolean } }>(
    `query ($id: ID!) {
      order(id: $id) { currencyCode subTotal subTotalWithTax lines { quantity productVariant { sku } } }
      channel: activeChannel { pricesIncludeTax }
    }`,
    draft,
  );
  await admin("mutation ($id: ID!) { deleteDraftOrder(orderId: $id) { result } }", draft);
  return {
    currency: order.currencyCode,
    tax: channel.pricesIncludeTax ? "included" : "excluded",
    total: channel.pricesIncludeTax ? order.subTotalWithTax : order.subTotal,
    lines: order.lines.map(({ quantity, productVariant }) => ({
      sku: productVariant.sku,
      quantity,
    })),
  };
}
