const NONE: readonly string[] = [];

/** The fields that are copied from a cell. */
export type Field = Exclude<
  { [Key in keyof Draft]-?: Draft[Key] extends string ? Key : never }[keyof Draft],
  "role"
>;

/** A row, with its amounts and dates still as text, since reading those takes the whole file. */
export class Draft {
  /**
   * - `product` is sold itself, unless it turns out to have variants.
   * - `parent` is only ever sold as its variants.
   * - `first` describes a product, and is also its first variant.
   * - `extra` is no product at all, such as a row that holds an image.
   */
  role: "product" | "parent" | "first" | "variant" | "extra" = "product";
  /** Why the shop does not sell it. Completes "left out as". */
  leftOut: string | undefined = undefined;
  /** Why it cannot be read. */
  fault: string | undefined = undefined;

  sku = "";
  /** The SKU in the file, where another key has taken its place. */
  shopSku: string | undefined = undefined;
  /** The platform's own id. */
  id = "";
  /** What a product's rows have in common. */
  handle = "";
  /** The SKU of the product of which this is a variant, or `id:123`. */
  parent = "";
  /** Set, once variants have been joined, to a name that all of a product's share. */
  family: string | undefined = undefined;
  /** The SKUs of its variants, where the product's row lists them. */
  children = NONE;
  options = NONE;
  /** Set on a row that only overrides the product's values for one storefront. */
  storefront = "";
  title = "";

  price = "";
  /** Added to the price. It may be negative. */
  surcharge = "";
  /** If above `price`, this is the regular price, and `price` that of a running sale. */
  compare_at = "";
  sale_price = "";
  /** The price both ways, where an export has both. */
  withTax = "";
  withoutTax = "";
  discount_amount = "";
  discount_percent = "";
  sale_from = "";
  sale_until = "";
  /** Any other date in the row, which may show whether the day or the month comes first. */
  other_date = "";
  isSaleOff = false;
  /** The cells under `Columns.others`. */
  otherPrices = NONE;
  cost = "";
  floor = "";
  map = "";
  currency = "";
  cost_currency = "";

  /** Empty where stock does not limit sales. */
  stock = "";
  stocked_at = "";
  /** Set on a product whose stock counts for its variants, whatever their own rows say. */
  sharesStock = false;
  available = true;
  leadTime: number | undefined = undefined;

  tags = NONE;
  url = "";
  gtin = "";
  mpn = "";
  brand = "";
  description = "";
  /** The cells of a row whose columns cannot be told apart. */
  strayCells: readonly string[] | undefined = undefined;

  /** `place` is its row, line or item number. */
  constructor(readonly place: number) {}
}
