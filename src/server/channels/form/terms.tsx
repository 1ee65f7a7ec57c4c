// The fields in which a counter-offer changes its terms, and how they are read back.

import type { JSX } from "hono/jsx/jsx-runtime";
import { LIMITS, PAY_AT_CHECKOUT } from "../../../protocol/constants.js";
import type { Offer } from "../../../protocol/responses.js";
import { quantityFrom } from "../translate.js";
import { paymentText, perkText } from "../wording.js";
import { Field } from "./layout.js";

/** A browser sends nothing for a box that is not ticked, so this says that the boxes were there. */
const HAS_PERKS = "has_perks";

/** Each field starts as the offer has it, or as it was `sent` if that was refused. */
export function TermFields({ offer, sent }: { offer: Offer; sent?: URLSearchParams }): JSX.Element {
  const { lines, terms, options, currency } = offer;
  const perks = [
    ...new Map(
      [...(terms.perks ?? []), ...(options?.perks ?? [])].map((perk) => [perk.code, perk]),
    ).values(),
  ];
  const ticked = sent?.has(HAS_PERKS) ? sent.getAll("perks") : perkCodes(offer);
  const payment = terms.payment_terms ?? PAY_AT_CHECKOUT;
  const payments = [...new Set([PAY_AT_CHECKOUT, payment, ...(options?.payment_terms ?? [])])];
  return (
    <fieldset>
      <legend>
        Terms <span class="quiet">A change costs a round, and the price may rise.</span>
      </legend>
      <div class="fields">
        {lines.map(({ title, quantity }, index) => (
          <Field
            name={`quantity_${index}`}
            label={lines.length > 1 ? `Units of ${title}` : "Quantity"}
            type="number"
            min={lines.length > 1 ? 0 : 1}
            max={LIMITS.unitsPerLine}
            value={sent?.get(`quantity_${index}`) ?? quantity}
          />
        ))}
        <NeededByField sent={sent} />
        {payments.length > 1 && (
          <label>
            Payment
            <select name="payment_terms">
              {payments.map((code) => (
                <option value={code} selected={code === (sent?.get("payment_terms") ?? payment)}>
                  Pay {paymentText(code)}
                </option>
              ))}
            </select>
          </label>
        )}
        <ReferenceField value={sent?.get("reference") ?? terms.reference} />
      </div>
      {perks.length > 0 && <input type="hidden" name={HAS_PERKS} value="yes" />}
      {perks.map((perk) => (
        <label class="tick">
          <input
            type="checkbox"
            name="perks"
            value={perk.code}
            checked={ticked.includes(perk.code)}
          />
          {perkText(perk, currency)}
        </label>
      ))}
    </fieldset>
  );
}

export function NeededByField({ sent }: { sent?: URLSearchParams }): JSX.Element {
  return (
    <Field
      name="needed_by"
      label="Needed by"
      hint="optional"
      type="date"
      value={sent?.get("needed_by")}
    />
  );
}

export function ReferenceField({ value }: { value?: string | null }): JSX.Element {
  return (
    <Field
      name="reference"
      label="Your reference"
      hint="optional"
      maxlength={LIMITS.referenceLength}
      value={value}
    />
  );
}

/** Only the terms that differ from the offer's, so that a plain bid stays one. Undefined if none does. */
export function changedTerms(fields: URLSearchParams, offer: Offer): object | undefined {
  const { lines, terms } = offer;
  const changed = (name: string, standing?: string): string | undefined => {
    const value = fields.get(name)?.trim();
    return value && value !== standing ? value : undefined;
  };
  const items = lines.map(({ sku, quantity }, index) => ({
    sku,
    quantity: quantityFrom(changed(`quantity_${index}`) ?? String(quantity)),
  }));
  const perks = fields.getAll("perks").sort();
  const latest = changed("needed_by");
  const named = Object.entries({
    items:
      items.some(({ quantity }, index) => quantity !== lines[index]?.quantity) &&
      items.filter(({ quantity }) => quantity !== 0),
    perks: fields.has(HAS_PERKS) && perks.join() !== perkCodes(offer).join() && perks,
    delivery_window: latest && { latest },
    payment_terms: changed("payment_terms", terms.payment_terms ?? PAY_AT_CHECKOUT),
    reference: changed("reference", terms.reference),
  }).filter(([, value]) => value);
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}

function perkCodes({ terms }: Offer): string[] {
  return (terms.perks ?? []).map(({ code }) => code).sort();
}
