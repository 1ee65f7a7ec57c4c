// The pages between a handoff's link and the shop's payment page. They have no script.

import type { JSX } from "hono/jsx/jsx-runtime";
import type { Intent } from "../../../core/negotiation/checkout.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import { timestamp, toTheMinute } from "../../../lib/time.js";
import { type Minor, moneyText } from "../../../protocol/money.js";
import type { Disclosure } from "../../../protocol/responses.js";
import {
  type Address,
  FIELD_NAMES,
  FIELDS,
  type FieldName,
  isRequired,
  MAX_FIELD_LENGTH,
  type Places,
  STATES_OF,
} from "./address.js";
import type { Choice, Quote, ShippingRate } from "./cart.js";
import type { Order } from "./order.js";
import { withFreeShipping } from "./terms.js";
import { type Micros, toMinor } from "./values.js";

/** The names of the form's own controls. */
export const CONTROLS = { back: "back", reviewed: "reviewed", agreed: "agreed" } as const;

export function rateField(packageIndex: number): string {
  return `rate_${packageIndex}`;
}

/** It holds the price, so that a rate that has changed since it was shown counts as not chosen. */
export function rateValue({ rate_id, price }: ShippingRate): string {
  return `${rate_id}@${price}`;
}

export interface Offered {
  readonly intent: Intent;
  readonly disclosure: Disclosure;
}

function priceText(amount: Minor, { currency }: Intent): string {
  return moneyText(amount, currency);
}

function Summary({ intent, disclosure }: Offered): JSX.Element {
  const { lines, total, listTotal, tax, expiresAt, perks, paymentTerms, buyerReference } = intent;
  const until = toTheMinute(timestamp(expiresAt));
  return (
    <section>
      <h2>
        {lines.map(({ quantity, title }, index) => [index > 0 && <br />, `${quantity} × ${title}`])}
      </h2>
      <p>
        <strong class="price">{priceText(total, intent)}</strong>
        <br />
        <small>
          List price: {priceText(listTotal, intent)}.{" "}
          {tax === "included" ? "Tax is included. Any shipping is" : "Any tax and shipping are"}{" "}
          extra. {paymentTerms ? "Order" : "Pay"} by {until} UTC.
        </small>
      </p>
      {perks.map(({ description, maxValue }) => (
        <p>
          Included: {description}
          {maxValue !== undefined && ` (up to ${priceText(maxValue, intent)})`}
        </p>
      ))}
      {paymentTerms && <p>Payment is due {paymentTerms.days} days after the order.</p>}
      {buyerReference && <p>Your reference: {buyerReference}</p>}
      {disclosure.labels.map(({ language, text }) => (
        <p lang={language}>
          <strong>{text}</strong>
        </p>
      ))}
      <p>{disclosure.statement}</p>
    </section>
  );
}

function Alert({ text }: { readonly text?: string }): JSX.Element | null {
  return text ? (
    <p class="fault" role="alert">
      {text}
    </p>
  ) : null;
}

/** Carries what the buyer has entered to the next request, since the gateway keeps none of it. */
function Carried({ entries }: { readonly entries: Iterable<[string, string]> }): JSX.Element {
  return (
    <>
      {Array.from(entries, ([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
    </>
  );
}

interface FieldProps {
  readonly name: string;
  readonly label: string;
  readonly value: string;
  readonly fault?: string;
  /** Makes it a list. */
  readonly options?: Choice["options"];
  readonly [attribute: string]: unknown;
}

function Field({ label, value, fault, options, ...rest }: FieldProps): JSX.Element {
  const attributes = {
    ...rest,
    id: rest.name,
    "aria-invalid": fault ? "true" : undefined,
  } as object;
  return (
    <label for={rest.name}>
      {label} {fault && <span class="fault">{fault}</span>}
      {options ? (
        <select {...attributes}>
          <option value="">Choose…</option>
          {options.map((option) => (
            <option value={option.value} selected={option.value === value}>
              {option.label}
            </option>
          ))}
        </select>
      ) : (
        <input value={value} maxlength={MAX_FIELD_LENGTH} {...attributes} />
      )}
    </label>
  );
}

let countryNames: Intl.DisplayNames | undefined;

function countryName(code: string): string {
  countryNames ??= new Intl.DisplayNames("en", { type: "region" });
  return countryNames.of(code) ?? code;
}

const INPUT_TYPES: Partial<Record<FieldName, string>> = { email: "email", phone: "tel" };

interface AddressProps extends Offered {
  readonly address: Address;
  readonly places: Places;
  readonly choices: readonly Choice[];
  readonly form: URLSearchParams;
  readonly faults: ReadonlyMap<string, string>;
  readonly alert?: string;
}

export function AddressForm(props: AddressProps): JSX.Element {
  const { intent, address, places, choices, form, faults, alert } = props;
  const options: Partial<Record<FieldName, Choice["options"]>> = {
    country: places.countries
      .map((value) => ({ value, label: countryName(value) }))
      .sort((a, b) => a.label.localeCompare(b.label, "en")),
    state: places.states.map(({ code, name }) => ({ value: code, label: name })),
  };
  return (
    <>
      <Alert text={alert} />
      <Summary {...props} />
      <form method="post">
        {choices.map(({ field, label, line, options }) => (
          <Field
            name={field}
            label={`${label} of ${orderLinesOf(intent)[line]?.title}`}
            value={form.get(field) ?? ""}
            fault={faults.get(field)}
            options={options}
            required
          />
        ))}
        <input type="hidden" name={STATES_OF} value={places.country} />
        {FIELD_NAMES.filter((name) => options[name]?.length !== 0).map((name) => (
          <Field
            name={name}
            label={FIELDS[name].label + (isRequired(name, places) ? "" : " (optional)")}
            value={name === "country" ? places.country : address[name]}
            fault={faults.get(name)}
            options={options[name]}
            type={INPUT_TYPES[name]}
            autocomplete={FIELDS[name].autocomplete}
            // The buyer may choose a country that has no use for these two.
            required={isRequired(name, places) && name !== "state" && name !== "postcode"}
          />
        ))}
        <button type="submit">Continue</button>
        <small>
          These details go on your order at the shop.{" "}
          {intent.paymentTerms
            ? "You see its total before you place it."
            : "You pay on the shop's own page."}
        </small>
      </form>
    </>
  );
}

interface ShippingProps extends Offered {
  readonly address: Address;
  readonly chosen: readonly [string, string][];
  readonly quote: Quote;
  /** What the shop's own cart would charge for the goods, if that is less than the offer. */
  readonly lowerPrice?: Minor;
  readonly alert?: string;
}

export function ShippingForm(props: ShippingProps): JSX.Element {
  const { intent, address, chosen, quote, lowerPrice, alert } = props;
  const { first_name, last_name, address_1, address_2, city, state, postcode, country } = address;
  const parts = [`${first_name} ${last_name}`, address_1, address_2, city, state, postcode];
  const costOf = (rate: ShippingRate): string => {
    // With several packages, what is left of free shipping depends on the other choices.
    const [{ price, taxes } = rate] =
      quote.packages.length > 1 ? [] : withFreeShipping([rate], intent, quote.step);
    const cost = intent.tax === "included" ? price + taxes : price;
    return cost === 0n ? "free" : priceText(toMinor(cost, intent.currency), intent);
  };
  return (
    <>
      <Alert text={alert} />
      <Summary {...props} />
      <form method="post">
        <Carried entries={[...Object.entries(address), ...chosen, [CONTROLS.reviewed, "yes"]]} />
        {lowerPrice !== undefined && (
          <p class="fault">
            For your address, these goods cost {priceText(lowerPrice, intent)} in the shop itself,
            which is less than this offer. You can buy them there instead.
          </p>
        )}
        <p>
          {[...parts, countryName(country)].filter(Boolean).join(", ")}
          <br />
          {address.email}
        </p>
        {quote.packages.map(({ name, rates }, index) => (
          <fieldset>
            <legend>{quote.packages.length > 1 ? name : "Shipping"}</legend>
            {rates.map((rate, place) => (
              <label>
                <input
                  type="radio"
                  name={rateField(index)}
                  value={rateValue(rate)}
                  checked={place === 0}
                />{" "}
                {rate.name}: {costOf(rate)}
              </label>
            ))}
          </fieldset>
        ))}
        <button type="submit">{intent.paymentTerms ? "Continue" : "Continue to payment"}</button>
        <button type="submit" name={CONTROLS.back} value="yes">
          Change the address
        </button>
      </form>
    </>
  );
}

/** The last step of an order with time to pay, which has no payment page to show its total. */
export function ConfirmForm(props: Offered & { order: Order; form: URLSearchParams }): JSX.Element {
  const { intent, order, form } = props;
  const text = (amount: Micros): string => priceText(toMinor(amount, intent.currency), intent);
  const carried = [...form].filter(([name]) => name !== CONTROLS.agreed);
  const shipping = order.shipping_total + (intent.tax === "included" ? order.shipping_tax : 0n);
  return (
    <>
      <Summary {...props} />
      <form method="post">
        <Carried entries={[...carried, [CONTROLS.agreed, String(order.total)]]} />
        <h2>You will owe {text(order.total)}</h2>
        <p>
          That includes {text(shipping)} of shipping and {text(order.total_tax)} of tax.
        </p>
        <button type="submit">Place the order</button>
        <button type="submit" name={CONTROLS.back} value="yes">
          Change the address or shipping
        </button>
      </form>
    </>
  );
}

/** Repeats the request that failed, with all that the buyer had entered. */
export function RetryForm(props: { text: string; form?: URLSearchParams }): JSX.Element {
  return (
    <form method={props.form ? "post" : "get"}>
      <p>{props.text}</p>
      <Carried entries={props.form ?? []} />
      <button type="submit">Try again</button>
    </form>
  );
}
