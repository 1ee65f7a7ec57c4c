// Spots the unread columns that would change what is sold, or at what price, if they were read.
// The patterns match a heading's key, which has no spaces or accents.

import { LIMIT_FIELDS } from "../../../core/catalog/catalog-store.js";
import { quoted } from "../../../lib/errors.js";
import { isNone, isUnset } from "./cells.js";
import { type Column, type ColumnOptions, type Columns, headingKey } from "./columns.js";
import type { Draft } from "./draft.js";
import type { Format } from "./format.js";
import { currencyInHeading } from "./heading-currencies.js";
import type { FileReport } from "./report.js";

const PRICE = "(price|preis|prix|precio|prezzo|prijs)";
const SALE = "(sale|promo|offer|special|discount|angebot|aktion)";
const OF = "(is|product|item|listing|variant|online|web|website|shop|store|catalog)*";

/** The fields that give money away if their column goes unread, as with a sale that never ends. */
const FIELDS = {
  cost: anyOf(`cost(?!um) cogs einkauf achat inkoop acquisto ^wholesale$ ^kosten$ ^cout(unit|ht|de)
    ^ek(netto|brutto|preis) (buy|purchase|wholesale|supplier)\\w*price`),
  floor: anyOf(`^(flor|min|minimum|lowest)$ floor(\\d*|each)$ untergrenze plancher
    floor(price|amount|value|net|gross|in[cv]|ex|per) ^min(imum|dest)?(offer|bid|vk)
    (min(?!\\w*advertised)|lowest|reserve|bottom|bodem|walkaway|limit)\\w*${PRICE} ${PRICE}(min|floor|limit)`),
  map: anyOf(`^(variant|product|brand|dealer)?[iu]?map(\\w*${PRICE}|amount|value)?$ advertised`),
  sale_price:
    anyOf(`^${OF}(${SALE}|our|reduced|clearance|current|final|actual|deal|now|sonder)\\w*${PRICE}(?!\\w*(date|end|start))
    ^(online|web|new|aanbiedings|actie)${PRICE} ^(precopromo|cenapromo|reapris|tilbudspris)
    ^${PRICE}(de|in)?(promo|off?erta|final|after|now|reduit|solde|rebajado|scontato)`),
  sale_from: anyOf(`^(valid|date)?from$ ${SALE}\\w*(from|start|begin) ^start(s|date|son)?$
    ^(gultig|angebot)(ab|von)$`),
  sale_until: anyOf(`^(valid|date)?(to|until|thru|through)$ ^end(s|date|son)?$ ^expir
    ${SALE}\\w*(until|end|expir|thru|through|todate) ^${SALE}(dates|period)$ ^(gultig|angebot)bis$`),
  stock:
    anyOf(`^(current|total|available|remaining|units?)?${OF}(in)?(stock|inventory|qty|quantit(y|e|a)|cantidad|menge|lager|voorraad|existencias|giacenza)(qty|quantity|count|level|left|onhand|avail(able)?|instock|units|remaining|total)?$
    ^units(left|available|onhand)$ ^(countinstock|soh)$`),
} as const;
export type RiskyField = keyof typeof FIELDS;

/** The other columns that say whether a product is sold, or adjust its price. */
const SWITCHES = anyOf(`
  ^${OF}(sale|stock|inventory|availability|publish|publication|approval)?(status|visible|visibility|publish(ed)?|public|private|active|inactive|enabled?|disabled?|retired|obsolete|hidden|hide|archived|deleted|draft|discontinued|live|listed|unlisted|sellable|purchasable|available|availability|soldout|outofstock|(not)?forsale)((in|on|for)?(online|web|website|site|shop|store|catalog|sale|order|purchase))?$
  ^(show|display|sell)(in|on)?(online|web|website|site|shop|store|catalog)$ ^allowpurchases?$
  ^(product|item|listing)state$ ^(show|sold|offer|deal)$ ^(deleted|archived|published)(at|on)$ ^(donotsell|canbesold|instoreonly)$
  ^(aktiv|actif|activo|attivo|actief|sichtbar|sichtbarkeit|statut|estado|stato|publie|publicado|pubblicato|gepubliceerd|zichtbaar|visibile|veroffentlicht|verfugbar|disponible|visibilite|visibilidad)
  ^${OF}(on)?(sale|promo|promotion|special|clearance)(active|enabled|flag|percent|percentage|amount)?$
  discount(?!able) rabatt remise reduction descuento desconto sconto korting markdown$ (percent|amount)off ^off$
  surcharge aufpreis impactonprice ${PRICE}(adjust|modifier|impact|difference|change) (tier|variant|variation|option)s?${PRICE}
  ^(compareat|strikethrough|was|old|original|net)${PRICE}`);

/** "Shipping cost" is no cost of the goods, but "Cost incl. shipping" is. */
const SHIPPING =
  /(?<!incl|inc|including|excl|ex|excluding|with|without|plus)(ship|deliver(?!ed)|freight|postage)/;

export interface Suspects {
  readonly columns: Columns;
  /** The unread columns that hold anything. */
  readonly filled: readonly Column[];
  readonly drafts: readonly Draft[];
}

/** Throws a SetupError that names any such column. */
export function refuseLookalikes(
  { columns, filled, drafts }: Suspects,
  { harmless, plugins, fields }: Format,
  options: ColumnOptions,
  report: FileReport,
): void {
  const header = columns.unread.map(({ heading }) => heading);
  const isHarmless = (heading: string): boolean =>
    harmless instanceof RegExp ? harmless.test(heading) : (harmless?.(heading, header) ?? false);
  const suspects = filled.filter(({ heading, isIgnored }) => !isIgnored && !isHarmless(heading));
  if (suspects.length === 0) return;
  const added = suspects.filter(({ heading }) => !plugins?.test(heading));
  // A metafield can hold a floor, but cannot change what the shop sells.
  const plain = added.filter(({ heading }) => !heading.includes(".metafields."));

  // Exports have a column such as the cost's even if unused, so an empty one counts as missing.
  const has = (field: RiskyField): boolean =>
    drafts.some((draft) => !(field === "stock" ? isNone : isUnset)(draft[field]));
  const question = (field: RiskyField, among: readonly Column[]): string | undefined => {
    const column = among.find(({ heading }) => looksLike(field, heading, options.currency));
    if (!column || options.columns?.[field] !== undefined || has(field)) return undefined;
    if (!(field in fields)) return unreadSwitches([column]);
    // Advising `none` would hide the export's own column once the shop fills it in.
    const own = columns.fields.get(field)?.heading;
    return `the column ${quoted(column.heading)} may be the ${field === "map" ? "MAP" : field.replace("_", " ")}. Set catalog.columns.${field} to its name if it is, or to ${own ? quoted(own) : "none"}`;
  };

  const sale = has("sale_price") ? (["sale_from", "sale_until"] as const) : [];
  const switches = plain.filter(({ key }) => SWITCHES.test(key) && !SHIPPING.test(key));
  const [doubt] = [
    ...(["sale_price", ...sale, "stock"] as const).map((field) => question(field, plain)),
    ...LIMIT_FIELDS.map((field) => question(field, added)),
    switches.length > 0 ? unreadSwitches(switches) : undefined,
  ].filter((message) => message !== undefined);
  if (doubt) throw report.error(doubt);
  for (const field of LIMIT_FIELDS) {
    const hint = question(field, suspects);
    if (hint) report.note(hint);
  }
}

export function looksLike(field: RiskyField, heading: string, currency?: string): boolean {
  // Shopify puts a metafield's key after its name.
  const name = heading.replace(/\(\w+\.metafields\..*/, "");
  const key = headingKey(currencyInHeading(name, currency)?.name ?? name);
  return FIELDS[field].test(key) && !SHIPPING.test(key);
}

function unreadSwitches(columns: readonly Column[]): string {
  const names = columns.map(({ heading }) => quoted(heading)).join(", ");
  const [subject, it] = columns.length === 1 ? ["column", "it"] : ["columns", "them"];
  return `the ${subject} ${names} may change what is sold or at what price, and cannot be read. If not, list ${it} under catalog.ignore_columns`;
}

function anyOf(patterns: string): RegExp {
  return new RegExp(patterns.trim().split(/\s+/).join("|"));
}
