import { splitList } from "../reader/cells.js";
import { Draft } from "../reader/draft.js";
import { type Format, LIMIT_HEADINGS, optionValues, tags } from "../reader/format.js";

const CURRENCY = "CURRENCY_CODE, WÄHRUNGSCODE";

/**
 * Etsy's download of listings, in English or German. Each SKU in a listing's row is a product, with
 * the listing's price and quantity. The export has neither Etsy's sales nor the prices of
 * variations. Underscores in tags become spaces.
 */
export const ETSY: Format = {
  id: "etsy",
  name: "an Etsy export",
  signatures: [
    [CURRENCY, "VARIATION 1 TYPE, VARIATION 1 VALUES, VARIATIONSTYP 1"],
    [CURRENCY, "MATERIALS, MATERIALIEN", "IMAGE1, BILD1"],
  ],
  keyedBy: "handle",
  fields: {
    sku: "SKU, BESTANDSEINHEIT",
    title: "TITLE, TITEL",
    description: "DESCRIPTION, BESCHREIBUNG",
    price: "PRICE, PREIS",
    currency: CURRENCY,
    stock: "QUANTITY, STÜCKZAHL",
    ...LIMIT_HEADINGS,
  },
  columns: {
    "VARIATION # VALUES, VARIATIONSWERT #": optionValues,
    TAGS: tags(/,/, (tag) => tag.replaceAll("_", " ")),
  },
  *regroup(listings) {
    for (const listing of listings) {
      const skus = [...new Set(splitList(listing.sku, /,/))];
      const lists = listing.options.map((list) => splitList(list, /,/));
      const [values = [], second] = lists.filter(({ length }) => length > 1);
      // Which SKU is which variation shows only where there is one list, as long as theirs.
      const isNamed = second === undefined && values.length === skus.length;
      for (const [index, sku] of (skus.length > 0 ? skus : [""]).entries()) {
        const options = skus.length > 1 ? [(isNamed && values[index]) || sku] : [];
        yield Object.assign(new Draft(listing.place), listing, { sku, options });
      }
    }
  },
  caveat: (drafts) =>
    drafts.some(({ options }) => options.length > 0) &&
    "has one price and one quantity for a listing, so each of its variations has those",
};
