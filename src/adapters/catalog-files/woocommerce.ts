import { decodeHTMLStrict } from "entities/decode";
import { LIMIT_FIELDS } from "../../core/catalog/catalog-store.js";
import { quoted } from "../../lib/errors.js";
import { descriptionOf, isUnset, oneLine, splitList, unescapeCell, yesOrNo } from "./cells.js";
import {
  type Columns,
  findColumns,
  findLimitLookalike,
  LIMIT_HEADINGS,
  requireColumns,
} from "./columns.js";
import type { Draft, FormatReader } from "./products.js";
import { forEachPausing, type Row } from "./table.js";

/** WooCommerce translates its headings, but not its values: English, German, French, Spanish. */
export const WOOCOMMERCE_HEADINGS = {
  id: "ID",
  type: "Type, Typ, Tipo",
  sku: "SKU, Artikelnummer, UGS",
  gtin: "GTIN UPC EAN or ISBN, GTIN UPC EAN oder ISBN, GTIN UPC EAN ou ISBN, GTIN UPC EAN o ISBN",
  title: "Name, Nom, Nombre",
  published: "Published, Veröffentlicht, Publié, Publicado",
  summary: "Short description, Kurzbeschreibung, Description courte, Descripción corta",
  description: "Description, Beschreibung, Descripción",
  price: "Regular price, Regulärer Preis, Tarif régulier, Precio normal",
  sale_price: "Sale price, Angebotspreis, Tarif promo, Precio rebajado",
  sale_from: `Date sale price starts, Datum an dem Angebotspreis beginnt, Date de début de promo,
    Día en que empieza el precio rebajado`,
  sale_until: `Date sale price ends, Datum an dem Angebotspreis endet, Date de fin de promo,
    Día en que termina el precio rebajado`,
  in_stock: "In stock?, Vorrätig?, En stock ?, ¿En inventario?, ¿Existencias?",
  stock: "Stock, Lager, Bestand, Inventario",
  backorders: `Backorders allowed?, Lieferrückstande erlaubt?, Autoriser les commandes en rupture ?,
    Autoriser les commandes de produits en rupture ?, ¿Permitir reservas de productos agotados?`,
  categories: "Categories, Kategorien, Categorías",
  tags: "Tags, Schlagwörter, Étiquettes, Etiquetas",
  brand: "Brands, Marken, Marques, Marcas",
  parent: "Parent, Übergeordnetes Produkt, Superior",
  ...LIMIT_HEADINGS,
} as const;

type WooColumns = Columns<keyof typeof WOOCOMMERCE_HEADINGS>;

interface WooProduct {
  readonly draft: Draft;
  readonly published: boolean;
  /** A variation's parent: its SKU, or `id:123`. */
  readonly parent: string | undefined;
}

/** WooCommerce's product export. Only simple products and variations are sold. */
export const readWooCommerce: FormatReader = async (table, options, report) => {
  const columns = findColumns(table.header, WOOCOMMERCE_HEADINGS, options, report);
  requireColumns(columns, ["title", "price"], report);
  if (!columns.has("sale_price")) report.note("has no sale price column, so no sale is known");
  else if (!columns.has("sale_until")) report.note("has no sale dates, so every sale is running");
  const { cell } = columns;

  const parents = new Map<string, WooProduct>();
  const entries: WooProduct[] = [];
  await table.eachRow((row) => {
    const types = splitList(cell(row, "type").toLowerCase(), /,/);
    const entry = {
      draft: draftOf(row, columns),
      published: cell(row, "published") === "" || yesOrNo(cell(row, "published")) === true,
      parent: types.includes("variation") ? unescapeCell(cell(row, "parent")) : undefined,
    };
    if (types.includes("variable")) {
      parents.set(entry.draft.sku, entry).set(`id:${entry.draft.platformId}`, entry);
    } else if (types.length === 0) report.fault(row.place, "has no type");
    else if (types.includes("simple") || types.includes("variation")) entries.push(entry);
    else if (!/^[\w-]+$/.test(types.join(""))) {
      report.fault(row.place, `the type ${quoted(cell(row, "type"))} is not one of WooCommerce's`);
    } else report.note("left out as neither a simple product nor a variation", row.place);
  });

  const drafts: Draft[] = [];
  await forEachPausing(entries, ({ draft, published, parent: name }) => {
    const parent = name ? parents.get(name) : undefined;
    if (name !== undefined && !parent) {
      // Without its parent's tags, a variation would slip past the policy's exclusions.
      const cause = name ? `its parent ${quoted(name)} is not in the file` : "it names no parent";
      if (name || !columns.has("parent")) return report.fault(draft.place, cause);
      return report.note("left out as a variation of no product", draft.place);
    }
    if (!published || parent?.published === false) {
      return report.note("left out as not published", draft.place);
    }
    if (draft.price === "" || /^[0.,]+$/.test(draft.sale_price ?? "")) {
      return report.note("left out as having no price", draft.place);
    }
    drafts.push(parent ? inherit(draft, parent.draft) : draft);
  });

  // Plugins leave all manner of prices under "Meta:". Any other column was added by the merchant.
  const added = columns.unread.filter((heading) => !/^m[eé]ta\p{L}*\s*:/iu.test(heading));
  const lookalike = findLimitLookalike({ ...columns, unread: added }, drafts, options);
  if (lookalike) throw report.error(lookalike);
  for (const field of LIMIT_FIELDS) {
    const hint = findLimitLookalike(columns, drafts, options, [field]);
    if (hint) report.note(hint);
  }
  return { drafts, columns };
};

function draftOf(row: Row, { cell, has }: WooColumns): Draft {
  const id = /^([1-9]\d*)(?:[.,]0)?$/.exec(cell(row, "id"))?.[1];
  const backorders = cell(row, "backorders");
  const oversells = backorders.toLowerCase() === "notify" || yesOrNo(backorders);
  const description = cell(row, "summary") || cell(row, "description");
  return {
    place: row.place,
    sku: unescapeCell(cell(row, "sku")) || (id ? `id:${id}` : ""),
    title: decodeHTMLStrict(unescapeCell(cell(row, "title"))),
    price: cell(row, "price"),
    sale_price: cell(row, "sale_price"),
    sale_from: cell(row, "sale_from"),
    sale_until: cell(row, "sale_until"),
    cost: cell(row, "cost"),
    floor: cell(row, "floor"),
    currencies: has("cost_currency") ? [cell(row, "cost_currency")] : undefined,
    stock: oversells ? "" : unescapeCell(cell(row, "stock")),
    available: yesOrNo(cell(row, "in_stock")) !== false,
    tags: [...terms(cell(row, "tags")), ...terms(cell(row, "categories"))],
    platformId: id,
    gtin: cell(row, "gtin"),
    brand: terms(cell(row, "brand")).at(-1) ?? "",
    description: descriptionOf(description.replaceAll("\\n", " ")),
  };
}

/** Splits "Clothing > Hats, Sale". A comma inside a name is written `\,`. */
function terms(list: string): string[] {
  return splitList(list, /(?<!\\),| > /).map((term) =>
    oneLine(decodeHTMLStrict(term.replaceAll("\\,", ",")), Infinity),
  );
}

function inherit(variation: Draft, parent: Draft): Draft {
  return {
    ...variation,
    parent: parent.sku,
    title: variation.title || parent.title,
    cost: isUnset(variation.cost) ? parent.cost : variation.cost,
    floor: isUnset(variation.floor) ? parent.floor : variation.floor,
    currencies: variation.currencies?.concat(parent.currencies ?? []),
    stock: /^(parent)?$/i.test(variation.stock) ? parent.stock : variation.stock,
    tags: [...parent.tags, ...variation.tags],
    brand: variation.brand || parent.brand,
    description: variation.description || parent.description,
  };
}
