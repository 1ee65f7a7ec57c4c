// What a format is: a table of columns and their meanings, which `readDrafts` applies to each row.

import { fold } from "../../../core/catalog/catalog.js";
import { quoted } from "../../../lib/errors.js";
import { memoize } from "../../../lib/memoize.js";
import { CellFault } from "../../../protocol/written-amounts.js";
import { splitList, unescapeCell, yesOrNo } from "./cells.js";
import type { Draft, Field } from "./draft.js";

/**
 * Headings are written as lists with commas between them, and match in any case or punctuation.
 * `#` stands for a number and `*` for any words.
 */
export interface Format {
  readonly id: string;
  /** Completes the sentence "The catalog is". */
  readonly name: string;
  /** A file is in this format if, for one of these, it has a heading from each list. */
  readonly signatures?: readonly (readonly string[])[];
  /**
   * The one column that holds each field. Headings after a semicolon count only where none before
   * it is there: `id` is the SKU only in a file that has no `sku`.
   */
  readonly fields: Readonly<Partial<Record<Field, string>>>;
  /** For an export that has both. The one on the store's own basis is the price. */
  readonly prices?: { readonly withTax: string; readonly withoutTax: string };
  /** What the other columns mean. They are read in this order, after the fields. */
  readonly columns?: Readonly<Record<string, Meaning>>;
  /** Its own columns that look as if they changed a price or what is sold, and do not. */
  readonly harmless?: RegExp | ((heading: string, header: readonly string[]) => boolean);
  /** Columns that plugins add. One that looks like a cost or floor only gets a note. */
  readonly plugins?: RegExp;
  /** Columns that the export leaves off the end of the rows that it wrote before it needed them. */
  readonly optionalTail?: RegExp;
  /** A variant's product has the same handle, is the last one above it, or is named as its parent. */
  readonly variants?: "by-handle" | "by-position" | "by-parent";
  /** What a variant takes from its product where its own cell is empty, besides its floor and MAP. */
  readonly inherits?: readonly Field[];
  /** What stands in for a SKU that is missing, shared or too long. */
  readonly keyedBy?: "handle" | "id";
  /** Set where the shop charges a sale price of zero, instead of taking it for none. */
  readonly sellsAtZero?: boolean;
  /** Set where the shop keeps more decimals than it charges. */
  readonly roundsPrices?: boolean;
  /** Applies a rule that concerns several of a row's columns. */
  adjust?(draft: Draft): void;
  /** Applies a rule that concerns several rows, before variants are joined to their products. */
  regroup?(drafts: readonly Draft[]): Iterable<Draft>;
  /** What the merchant should know that the file does not say. */
  caveat?(drafts: readonly Draft[], has: (field: Field) => boolean): string | false;
}

/** Reads a row's cells under the headings of one list, in the list's order. */
export interface Meaning {
  (cells: readonly string[], draft: Draft): unknown;
  /** The table of a column with a closed set of values, for the reference. */
  readonly values?: Readonly<Record<string, Effect>>;
}

/** What a value in a cell says of its row. */
export type Effect = Readonly<Partial<Draft>>;

/** No effect. */
export const NOTHING: Effect = {};
export const HIDDEN: Effect = { leftOut: "hidden" };
export const UNPUBLISHED: Effect = { leftOut: "not published" };
/** Sold out. */
export const SOLD_OUT: Effect = { available: false };
/** Stock does not limit sales. */
export const UNLIMITED: Effect = { stock: "unlimited" };
/** The sale price does not apply. */
export const SALE_OFF: Effect = { isSaleOff: true };
/** The row is a variant. */
export const VARIANT: Effect = { role: "variant" };
export const IMAGE: Effect = { role: "extra", leftOut: "an image" };
/** A discounted gift card would sell money for less than its value. */
export const GIFT_CARD: Effect = { leftOut: "a gift card" };

/**
 * A column with a closed set of values. `yes` and `no` cover their other spellings, `empty` an
 * empty cell and `*` the rest. Without `*`, an unknown value is a fault.
 */
export function oneOf(values: Readonly<Record<string, Effect>>): Meaning {
  const keyOf = (value: string): string => fold(value).replace(/[.,]0$|(?<!^)[\s.,_-]/g, "");
  const names = Object.keys(values).flatMap((list) => splitList(list, /,/));
  const effects = new Map(
    Object.entries(values).flatMap(([list, effect]) =>
      splitList(list, /,/).map((value) => [keyOf(value), effect] as const),
    ),
  );
  const known = names.filter((name) => name !== "empty").slice(0, 8);
  const effectOf = memoize(200, (text): Effect | CellFault => {
    if (text === "") return effects.get("empty") ?? NOTHING;
    const answer = yesOrNo(text);
    return (
      effects.get(keyOf(unescapeCell(text))) ??
      (answer === undefined ? undefined : effects.get(answer ? "yes" : "no")) ??
      effects.get("*") ??
      new CellFault(`has ${quoted(text)}, not a value such as ${known.join(", ")}`)
    );
  });
  const meaning: Meaning = (cells, draft) => {
    for (const text of cells) {
      const effect = effectOf(text);
      if (effect instanceof CellFault) return effect;
      if (effect !== NOTHING) {
        Object.assign(draft, effect, { leftOut: draft.leftOut ?? effect.leftOut });
      }
    }
    return undefined;
  };
  return Object.assign(meaning, { values });
}

/** A column of yes and no, where no has this effect. */
export function ifNo(effect: Effect): Meaning {
  return oneOf({ yes: NOTHING, no: effect });
}

export function ifYes(effect: Effect): Meaning {
  return oneOf({ yes: effect, no: NOTHING });
}

/** Tags or categories, which the policy's rules match. */
export function tags(separator: RegExp, clean = (tag: string): string | string[] => tag): Meaning {
  // Most products share their list of tags with others, so this saves both time and memory.
  const listOf = memoize(2000, (list) => splitList(list, separator).flatMap(clean).filter(Boolean));
  return (cells, draft) => {
    for (const list of cells) {
      if (list === "") continue;
      draft.tags = draft.tags.length === 0 ? listOf(list) : [...draft.tags, ...listOf(list)];
    }
  };
}

/** A variant's option values, such as its size. */
export const optionValues: Meaning = (cells, draft) => {
  draft.options = cells.filter((value) => value !== "");
};

/** A merchant may add these columns to any export. */
export const LIMIT_HEADINGS = {
  cost: `cost, costs, cost price, unit cost, item cost, product cost, cost per item, cost per unit,
    cost of goods, cost of goods sold, cogs, purchase price, einkaufspreis, ek, prix d'achat, coût,
    coste, costo; Meta: _wc_cog_cost, Meta: _alg_wc_cog_cost, Meta: _cogs_total_value`,
  floor: `floor, floor price, price floor, min price, minimum price, lowest price, mindestpreis,
    prix minimum, prix plancher, precio mínimo; auto_pricing_min_price`,
  map: "map, map price, minimum advertised price, min advertised price",
  stocked_at: "stocked at, stocked on, in stock since",
  cost_currency: "cost currency",
} as const;
