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

  /** The product's SKU. */
  sku = "";
  /** The SKU in the file, where another key has taken its place. */
  shopSku: string | undefined = undefined;
  /** The platform's own id for the product. */
  id = "";
  /** What a product's rows have in common. */
  handle = "";
  /**
   * The SKU of the product of which this is a variant. Its variants get the same terms on any one
   * day.
   */
  parent = "";
  /** Set, once variants have been joined, to a name that all of a product's share. */
  family: string | undefined = undefined;
  /** The SKUs of its variants, where the product's row lists them. */
  children = NONE;
  options = NONE;
  /** Set on a row that only overrides the product's values for one storefront. */
  storefront = "";
  /** The product's name. */
  title = "";

  /** The regular price. A product that is priced at zero is left out. */
  price = "";
  /** Added to the price. It may be negative. */
  surcharge = "";
  /** If above `price`, this is the regular price, and `price` that of a running sale. */
  compare_at = "";
  /** The price during a sale. One that is not below the price is ignored. */
  sale_price = "";
  /** The price with tax, where an export has both. The one on the store's basis is the price. */
  withTax = "";
  /** The price without tax, where an export has both. */
  withoutTax = "";
  /** A sale, as what is taken off the price. */
  discount_amount = "";
  /** A sale, as a share of the price. */
  discount_percent = "";
  /** When the sale begins. */
  sale_from = "";
  /** When the sale ends. A date includes that day. */
  sale_until = "";
  /** Any other date in the row, which may show whether the day or the month comes first. */
  other_date = "";
  isSaleOff = false;
  /** The cells under `Columns.others`. */
  otherPrices = NONE;
  /** What one unit costs you, net of tax. Empty or zero means unknown. */
  cost = "";
  /** The floor, on the same tax basis as the price. Empty or zero means none. */
  floor = "";
  /** The brand's minimum advertised price, on that basis too. No offer goes under it. */
  map = "";
  /** The currency of the prices, which is checked against `store.currency`. */
  currency = "";
  /** The currency of the cost, which is checked against `store.currency`. */
  cost_currency = "";

  /** The units in stock. Empty where stock does not limit sales. */
  stock = "";
  /** The date on which the stock came in, for rules on its age. */
  stocked_at = "";
  /** Set on a product whose stock counts for its variants, whatever their own rows say. */
  sharesStock = false;
  available = true;
  leadTime: number | undefined = undefined;

  tags = NONE;
  /** The product's page, which agents see. */
  url = "";
  /** The barcode, by which agents find the product. */
  gtin = "";
  /** The maker's part number, by which agents find it. */
  mpn = "";
  /** The brand, which agents see and rules match. */
  brand = "";
  /** Shown to agents, without its HTML. */
  description = "";
  /** The cells of a row whose columns cannot be told apart. */
  strayCells: readonly string[] | undefined = undefined;

  /** `place` is its row, line or item number. */
  constructor(readonly place: number) {}
}
