import { z } from "zod";
import type { Revocation } from "../../../core/negotiation/checkout.js";
import type { Admin } from "./admin-api.js";
import { orderWithCode } from "./orders.js";
import { assertDone, codeTitle, Node, UserErrors } from "./values.js";

const STATE = {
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

const Outcome = z.object({ userErrors: UserErrors });

const DEACTIVATE = {
  query: `mutation DeactivateCode($id: ID!) {
    discountCodeDeactivate(id: $id) { userErrors { message } }
  }`,
  data: z.object({ discountCodeDeactivate: Outcome }),
};

const DELETE = {
  query: "mutation DeleteCode($id: ID!) { discountCodeDelete(id: $id) { userErrors { message } } }",
  data: z.object({ discountCodeDelete: Outcome }),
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
  const found = (await admin(STATE, { code }, signal)).codeDiscountNodeByCode;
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

export async function deactivateCode(admin: Admin, id: string, signal: AbortSignal): Promise<void> {
  const { discountCodeDeactivate } = await admin(DEACTIVATE, { id }, signal);
  assertDone("deactivate the discount code", discountCodeDeactivate.userErrors);
}
