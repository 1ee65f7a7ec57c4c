import { CellFault, readNumeral } from "../../../protocol/written-amounts.js";
import type { Draft } from "../reader/draft.js";
import {
  type Format,
  HIDDEN,
  ifNo,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  tags,
  UNLIMITED,
} from "../reader/format.js";

const WITHOUT_TAX =
  "Price (tax excl.), Price tax excluded, Base price, Montant HT, Prix HT, Prix de base";
const WITH_TAX =
  "Price (tax incl.), Price tax included, Final price, Montant TTC, Prix TTC, Prix final";
const REFERENCE = "Reference, Référence";
const ROUNDING = 0.011;

/**
 * PrestaShop's export of its product list, in English or French, and the layout that it imports. It
 * has no combinations, so list those in a sheet. The list shows reductions only in the price with
 * tax, so with prices that exclude tax a reduction smaller than the tax cannot be seen.
 */
export const PRESTASHOP: Format = {
  id: "prestashop",
  name: "a PrestaShop export",
  signatures: [
    ["Active (0/1)", "Tax rules ID, Tax rule ID, Reference"],
    ["Product ID, ID", REFERENCE, WITHOUT_TAX, WITH_TAX],
  ],
  keyedBy: "id",
  roundsPrices: true,
  prices: { withTax: WITH_TAX, withoutTax: WITHOUT_TAX },
  fields: {
    id: "Product ID, ID",
    sku: REFERENCE,
    title: "Name, Nom",
    description: "Summary, Short description; Description",
    price: "Price tax excluded or Price tax included, Price",
    withTax: WITH_TAX,
    withoutTax: WITHOUT_TAX,
    discount_amount: "Discount amount",
    discount_percent: "Discount percent",
    sale_from: "Discount from (yyyy-mm-dd), Discount from (yyy-mm-dd), Discount from",
    sale_until: "Discount to (yyyy-mm-dd), Discount to (yyy-mm-dd), Discount to",
    stock: "Quantity, Quantité",
    gtin: "EAN13; UPC",
    mpn: "MPN",
    brand: "Brand, Manufacturer",
    ...LIMIT_HEADINGS,
    cost: `Wholesale price, ${LIMIT_HEADINGS.cost}`,
  },
  columns: {
    "Active (0/1), Active, Status, État, Statut": ifNo({ leftOut: "disabled" }),
    Visibility: oneOf({ "both, catalog, search": NOTHING, none: HIDDEN }),
    "Available for order, Available for order (0 = No 1 = Yes)": ifNo({ leftOut: "not for sale" }),
    "Out of stock, Out of stock action, Action when out of stock": oneOf({
      "0, 2": NOTHING,
      1: UNLIMITED,
    }),
    "Category, Catégorie, Categories (x y z), Tags (x y z)": tags(/[,;]/),
  },
  // A badge, and the end of a download.
  harmless: /^(on sale|expiration date)/i,
  // In the list's export, only the price with tax has the shop's reductions taken off.
  regroup(drafts) {
    const isTaxed = drafts.some((draft) => taxOn(draft) > ROUNDING);
    for (const draft of drafts.filter((draft) => taxOn(draft) < -ROUNDING)) {
      if (isTaxed && draft.price === draft.withoutTax) {
        draft.fault ??= "has a reduction, whose size without tax the file does not show";
      }
      [draft.price, draft.compare_at] = [draft.withTax, draft.withoutTax];
    }
    return drafts;
  },
  caveat: () => "has no combinations, so a product that has some is listed once, at one price",
};

function taxOn({ withTax, withoutTax }: Draft): number {
  return approximate(withTax) - approximate(withoutTax);
}

/** Good enough to compare, and never used for a price. */
function approximate(text: string): number {
  const numeral = readNumeral(text);
  return numeral instanceof CellFault ? Number.NaN : Number(`${numeral.whole}.${numeral.fraction}`);
}
