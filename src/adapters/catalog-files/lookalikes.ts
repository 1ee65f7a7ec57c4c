import { LIMIT_FIELDS, type LimitField } from "../../core/catalog/catalog-store.js";
import { currencyInHeading } from "../../core/catalog/written-amounts.js";
import { quoted } from "../../lib/errors.js";
import { isUnset } from "./checks.js";
import { type ColumnOptions, type Columns, headingKey } from "./columns.js";
import type { Draft } from "./draft.js";

// A column that goes unread can give money away: no floor, or a sale that never ends.

function anyOf(patterns: string): RegExp {
  return new RegExp(patterns.trim().split(/\s+/).join("|"));
}

const PRICE = "(price|preis|prix|precio|prezzo|prijs)";
const SALE = "(sale|promo|offer|special|discount|angebot|aktion)";

/** These match a heading's key, which has no spaces or accents. */
const LOOKS_LIKE = {
  cost: anyOf(`cost(?!um) cogs einkauf achat inkoop acquisto ^wholesale$ ^kosten$ ^cout(unit|ht|de)
    ^ek(netto|brutto|preis) (buy|purchase|wholesale|supplier)\\w*price`),
  floor: anyOf(`^(flor|min|minimum|lowest|map)$ floor(\\d*|each)$ untergrenze plancher
    floor(price|amount|value|net|gross|in[cv]|ex|per) ^min(imum|dest)?(offer|bid|vk)
    (min|lowest|reserve|bottom|bodem|walkaway|limit|^map)\\w*${PRICE} ${PRICE}(min|floor|limit)`),
  sale_price: anyOf(`^(${SALE}|our|reduced|clearance|current)\\w*${PRICE}(?!\\w*(date|end|start))
    ^${PRICE}(de)?(promo|oferta)`),
  sale_from: anyOf(`^(valid|date)?from$ ${SALE}\\w*(from|start|begin) ^start(s|date|son)?$
    ^(gultig|angebot)(ab|von)$`),
  sale_until: anyOf(`^(valid|date)?(to|until|thru|through)$ ^end(s|date|son)?$ ^expir
    ${SALE}\\w*(until|end|expir|thru|through|todate) ^${SALE}(dates|period)$ ^(gultig|angebot)bis$`),
} as const;
type Doubtful = keyof typeof LOOKS_LIKE;

/** "Shipping cost" is no cost of the goods, but "Cost incl. shipping" is. */
const CARRIAGE =
  /(?<!incl|inc|including|excl|ex|excluding|with|without|plus)(ship|deliver(?!ed)|freight|postage)/;

/** Google's fees to the buyer, and a French WooCommerce's purchase note. */
const STANDARD = /^(pickup|subscription)cost|^note(del|d)achat$/;

function keyOf(heading: string, currency: string | undefined): string {
  // Shopify puts a metafield's key after its name.
  const name = heading.replace(/\(\w+\.metafields\..*/, "");
  return headingKey(currencyInHeading(name, currency)?.name ?? name);
}

/** Finds an unread column that looks like one of `fields`, which the file otherwise lacks. */
export function overlooked<Field extends Doubtful>(
  { has, heading, unread }: Pick<Columns<NoInfer<Field>>, "has" | "heading" | "unread">,
  fields: readonly Field[],
  { currency, columns: named }: ColumnOptions,
): string | undefined {
  for (const field of fields) {
    if (has(field) || named?.[field] !== undefined) continue;
    const lookalike = unread.find((name) => {
      const key = keyOf(name, currency);
      return LOOKS_LIKE[field].test(key) && !CARRIAGE.test(key) && !STANDARD.test(key);
    });
    if (lookalike === undefined) continue;
    // With none, an export's own column would stay unread once the shop fills it in.
    const own = heading(field);
    return `the column ${quoted(lookalike)} may be the ${field.replace("_", " ")}. Set catalog.columns.${field} to its name if it is, or to ${own ? quoted(own) : "none"}`;
  }
  return undefined;
}

/** Goes by the rows, since an export has its own cost column even where the shop leaves it empty. */
export function overlookedLimit(
  { heading, unread }: Pick<Columns<LimitField>, "heading" | "unread">,
  drafts: readonly Draft[],
  options: ColumnOptions,
  fields: readonly LimitField[] = LIMIT_FIELDS,
): string | undefined {
  const has = (field: LimitField): boolean => drafts.some((draft) => !isUnset(draft[field]));
  return overlooked({ has, heading, unread }, fields, options);
}
