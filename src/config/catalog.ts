import { z } from "zod";
import { scalar, text } from "./values.js";

function oneOf<const T extends string>(...words: T[]): z.ZodType<T, string | number> {
  return scalar(words.join(" or "), (value) => words.find((word) => word === value.toLowerCase()));
}

const TimeZone = scalar("a time zone such as Europe/Berlin", (value) => {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: value }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
});

const Encoding = scalar("an encoding such as utf-8, windows-1250 or shift_jis", (value) =>
  /^[\w-]{2,30}$/.test(value) ? value.toLowerCase() : undefined,
);

const Heading = text(200).optional();
const Columns = z.strictObject({
  sku: Heading,
  title: Heading,
  price: Heading,
  sale_price: Heading,
  sale_from: Heading,
  sale_until: Heading,
  cost: Heading,
  floor: Heading,
  stock: Heading,
});
export const NAMED_COLUMNS: readonly string[] = Object.keys(Columns.shape);

/** Each key but `file` and `costs` settles something that a file can leave open. */
export const CatalogSettings = z.strictObject({
  file: text(4096),
  costs: text(4096).optional(),
  decimal: oneOf("point", "comma").optional(),
  dates: oneOf("day-first", "month-first").optional(),
  time_zone: TimeZone.optional(),
  encoding: Encoding.optional(),
  columns: Columns.optional(),
});
export type CatalogSettings = z.output<typeof CatalogSettings>;

/** A path alone stands for `{ file: path }`. */
export const CatalogSection: z.ZodType<CatalogSettings, string | z.input<typeof CatalogSettings>> =
  z
    .custom<string | z.input<typeof CatalogSettings>>()
    .transform((value) => (typeof value === "string" ? { file: value } : value))
    .pipe(CatalogSettings);
