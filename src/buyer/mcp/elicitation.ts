// Puts a request for approval to the person in their MCP host's own dialog, which no model sees.
import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import { z } from "zod";
import { describeSubject } from "../purchase/approval.js";
import type { Purchase } from "../purchase/purchase.js";
import { approvalView, changeLine, type OfferView } from "../purchase/view-models.js";

const FormCapability = z.object({
  // An empty object dates from before there was a second mode.
  elicitation: z.union([z.object({ form: z.object({}) }), z.strictObject({})]),
});

const Reply = z.union([
  z.object({ action: z.literal("decline") }).transform(() => false),
  z
    .object({ action: z.literal("accept"), content: z.object({ approve: z.boolean() }) })
    .transform(({ content }) => content.approve),
]);

export function canElicit(capabilities: unknown): boolean {
  return FormCapability.safeParse(capabilities).success;
}

/** The request that waits, in full. A store's text is quoted, so that it cannot pass for ours. */
export function question(purchase: Purchase): ElicitRequestFormParams | undefined {
  const request = approvalView(purchase);
  if (!request || !purchase.pending) return undefined;
  const { store, changes, warnings } = request;
  const message = [
    `Your assistant asks to ${describeSubject(purchase.pending.subject)}${store ? ` at ${store.store}` : ""}.`,
    ...warnings,
    ...changes.map(changeLine),
    ...(store?.offer ? termsOf(store.offer) : []),
    ...(request.kind === "accept" ? ["This pays nothing. You pay at the store's checkout."] : []),
  ];
  return {
    mode: "form",
    message: message.join("\n"),
    // A field that must be filled in, since some hosts accept an empty form without showing it.
    requestedSchema: {
      type: "object",
      properties: { approve: { type: "boolean", title: "Approve" } },
      required: ["approve"],
    },
  };
}

function termsOf({ tax, delivery, untrusted }: OfferView): string[] {
  const { lines, perks, payment_terms, reference, labels } = untrusted;
  const quoted = (name: string, texts: (string | undefined)[]): string[] =>
    texts.flatMap((text) => (text ? `${name}: ${JSON.stringify(text)}` : []));
  return [
    ...lines.map(({ quantity, title }) => `${quantity} × ${JSON.stringify(title)}`),
    `Tax: ${tax === "included" ? "included" : "added at checkout"}`,
    ...(delivery ? [`Delivery: by ${delivery}`] : []),
    ...quoted("Perk", perks),
    ...quoted("Payment", [payment_terms]),
    ...quoted("Reference", [reference]),
    ...quoted("The store says", labels),
  ];
}

/** Applies the host's reply to the request that was shown. A dismissed dialog leaves it waiting. */
export async function applyReply(purchase: Purchase, id: string, reply: unknown): Promise<void> {
  const { data: isApproved } = Reply.safeParse(reply);
  const { pending } = purchase;
  if (isApproved === undefined || pending?.id !== id) return;
  if (isApproved) await purchase.approve(id, pending.code);
  else purchase.refuse(id);
}
