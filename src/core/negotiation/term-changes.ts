// Reads the terms in an agent's message, and sets those of a counter-offer against the standing offer.

import { PAY_AT_CHECKOUT } from "../../protocol/constants.js";
import type { DeclinedTerm } from "../../protocol/problems.js";
import type { CounterOffer, DeliveryWindow } from "../../protocol/requests.js";
import { arePerks, hasPerk } from "../pricing/extras.js";
import type { Ask, Asked, TermChanges } from "../pricing/types.js";
import type { Lines } from "./basket.js";
import { type Item, type Negotiation, standingOffer } from "./negotiation.js";

type NamedExtras = Pick<CounterOffer, "perks" | "payment_terms" | "reference">;

export function namesExtras({ perks, payment_terms, reference }: NamedExtras): boolean {
  return (perks ?? payment_terms ?? reference) !== undefined;
}

/** What the buyer asks for after this message. A field that it leaves out stays as it was. */
export function askedAfter(message: NamedExtras, before?: Asked): Asked | undefined {
  if (!namesExtras(message)) return before;
  const paymentTerms = message.payment_terms ?? before?.paymentTerms;
  return {
    ...before,
    perks: message.perks ? [...new Set(message.perks)] : before?.perks,
    paymentTerms: paymentTerms === PAY_AT_CHECKOUT ? undefined : paymentTerms,
    reference: (message.reference ?? before?.reference) || undefined,
  };
}

/** `lines` are the message's items, if it has any. Undefined if it changes no term. */
export function changesIn(
  { delivery_window, perks, payment_terms, reference }: CounterOffer,
  lines: Lines | undefined,
  negotiation: Negotiation,
): TermChanges | undefined {
  const { ask } = standingOffer(negotiation);
  const changes = {
    items: !!lines && !isSameBasket(lines, negotiation.items),
    delivery_window: !!delivery_window && !isSameWindow(delivery_window, negotiation),
    perks: !!perks && !arePerks(ask.perks, perks),
    payment_terms: !!payment_terms && payment_terms !== (ask.credit?.code ?? PAY_AT_CHECKOUT),
    reference: reference !== undefined && reference !== (ask.reference ?? ""),
  };
  return Object.values(changes).includes(true) ? changes : undefined;
}

function isSameBasket(lines: Lines, items: readonly Item[]): boolean {
  const quantities = new Map(items.map(({ sku, quantity }) => [sku, quantity]));
  return (
    lines.length === items.length &&
    lines.every(({ product, quantity }) => quantities.get(product.sku) === quantity)
  );
}

function isSameWindow(window: DeliveryWindow, { deliveryWindow = {} }: Negotiation): boolean {
  return window.earliest === deliveryWindow.earliest && window.latest === deliveryWindow.latest;
}

/** The terms that the message names, that the ask lacks, and that no later round could give. */
export function termsNotOnOffer(
  { perks = [], payment_terms, reference }: CounterOffer,
  { declined = [], options }: Ask,
): DeclinedTerm[] {
  return declined.filter(({ term, value = "" }) => {
    if (term === "perks") return perks.includes(value) && !hasPerk(options?.perks ?? [], value);
    if (term === "payment_terms") return !!payment_terms && !options?.credit.includes(value);
    return term === "reference" && !!reference;
  });
}

/** All that the message would have changed. */
export function changedTerms(
  { perks = [], payment_terms }: CounterOffer,
  changes: TermChanges,
  standing: Ask,
): DeclinedTerm[] {
  const added = [...new Set(perks)].filter((code) => !hasPerk(standing.perks, code));
  const values = { perks: added.length > 0 ? added : [undefined], payment_terms: [payment_terms] };
  return (Object.keys(changes) as (keyof TermChanges)[])
    .filter((term) => changes[term])
    .flatMap((term) =>
      term === "perks" || term === "payment_terms"
        ? values[term].map((value): DeclinedTerm => ({ term, value }))
        : { term },
    );
}
