import { variantSku, variantTitle } from "../../core/catalog/catalog.js";
import { LIMIT_FIELDS } from "../../core/catalog/catalog-store.js";
import { quoted } from "../../lib/errors.js";
import { descriptionOf, splitList, unescapeCell, yesOrNo } from "./cells.js";
import {
  type Columns,
  findColumns,
  findLimitLookalike,
  LIMIT_HEADINGS,
  requireColumns,
} from "./columns.js";
import type { Draft, FormatReader } from "./products.js";
import type { FileReport } from "./report.js";
import { forEachPausing, type Row } from "./table.js";

/** Shopify has renamed its columns. Each old name is followed by the new one. */
export const SHOPIFY_HEADINGS = {
  handle: "Handle, URL handle",
  title: "Title",
  description: "Body (HTML), Description",
  vendor: "Vendor",
  tags: "Tags",
  published: "Published, Published on online store",
  status: "Status",
  gift_card: "Gift card",
  option1: "Option1 value",
  option2: "Option2 value",
  option3: "Option3 value",
  sku: "Variant SKU, SKU",
  price: "Variant Price, Price",
  compare_at: "Variant Compare At Price, Compare-at price",
  tracker: "Variant Inventory Tracker, Inventory tracker",
  stock: "Variant Inventory Qty, Inventory quantity",
  oversell: "Variant Inventory Policy, Continue selling when out of stock",
  barcode: "Variant Barcode, Barcode",
  mpn: "Google Shopping / MPN, Google Shopping / Manufacturer part number (MPN)",
  ...LIMIT_HEADINGS,
} as const;

type ShopifyColumns = Columns<keyof typeof SHOPIFY_HEADINGS>;

/** What only a handle's first row says. */
interface Parent extends Pick<Draft, "title" | "tags" | "brand" | "description"> {
  readonly leftOut: string | undefined;
  readonly hasFloor: boolean;
}

/** Shopify's product export: one variant to a row, with a product's rows sharing a handle. */
export const readShopify: FormatReader = async (table, options, report) => {
  const columns = findColumns(table.header, SHOPIFY_HEADINGS, options, report);
  requireColumns(columns, ["title", "price"], report);
  const { cell, has } = columns;

  const parents = new Map<string, Parent>();
  const variants: { handle: string; options: string[]; draft: Draft }[] = [];
  await table.eachRow((row) => {
    const handle = cell(row, "handle");
    if (handle === "") return report.fault(row.place, "has no handle");
    if (cell(row, "title") !== "" && !parents.has(handle)) {
      parents.set(handle, parentOf(row, columns, report));
    }
    const options = [cell(row, "option1"), cell(row, "option2"), cell(row, "option3")];
    const sku = unescapeCell(cell(row, "sku"));
    const price = cell(row, "price");
    const isImageRow = price === "" && sku === "" && options.join("") === "";
    if (isImageRow) {
      if (LIMIT_FIELDS.every((field) => !/[1-9]/.test(cell(row, field)))) return;
      return report.fault(
        row.place,
        "has a cost or floor, but no variant. Move it to a variant's row",
      );
    }
    const draft: Draft = {
      place: row.place,
      sku: sku || variantSku(handle, options),
      parent: handle,
      title: "",
      price,
      compare_at: cell(row, "compare_at"),
      cost: cell(row, "cost"),
      floor: cell(row, "floor"),
      currencies: has("cost_currency") ? [cell(row, "cost_currency")] : undefined,
      stock: stockLimitsSales(row, columns) ? cell(row, "stock") : "",
      tags: [],
      gtin: cell(row, "barcode"),
      mpn: cell(row, "mpn"),
      brand: "",
      description: "",
    };
    variants.push({ handle, options, draft });
  });

  // A second pass, because sorting the sheet may have moved a product's first row below its others.
  const drafts: Draft[] = [];
  await forEachPausing(variants, ({ handle, options, draft }) => {
    const parent = parents.get(handle);
    if (!parent) return report.fault(draft.place, `no row gives ${quoted(handle)} a title`);
    if (parent.leftOut) return report.note(`left out as ${parent.leftOut}`, draft.place);
    if (parent.hasFloor && draft.floor === "") {
      report.note("has no floor, though its product's first row has one", draft.place);
    }
    draft.title = variantTitle(parent.title, options);
    draft.tags = parent.tags;
    draft.brand = parent.brand;
    draft.description = parent.description;
    drafts.push(draft);
  });
  const lookalike = findLimitLookalike(
    { ...columns, unread: withoutMarkets(columns.unread) },
    drafts,
    options,
  );
  if (lookalike) throw report.error(lookalike);
  return { drafts, columns };
};

/**
 * Drops the columns of Shopify's markets, so that "Price / Costa Rica" is not taken for a cost. A
 * market is known by its "Included" or "Compare At Price" column.
 */
function withoutMarkets(headings: readonly string[]): string[] {
  const markets = headings.flatMap(
    (heading) => /^(?:included|compare.at price)( \/ .+)/i.exec(heading)?.[1] ?? [],
  );
  return headings.filter((heading) => !markets.some((market) => heading.endsWith(market)));
}

function parentOf(row: Row, { cell }: ShopifyColumns, report: FileReport): Parent {
  const status = cell(row, "status").toLowerCase();
  if (!/^(|active|unlisted|draft|archived)$/.test(status)) {
    report.fault(row.place, `the status ${quoted(status)} must be active, draft or archived`);
  }
  let leftOut: string | undefined;
  if (status === "draft" || status === "archived") leftOut = "draft or archived";
  else if (yesOrNo(cell(row, "published")) === false) leftOut = "not published";
  // A discounted gift card would sell money for less than its value.
  else if (yesOrNo(cell(row, "gift_card"))) leftOut = "a gift card";
  return {
    title: cell(row, "title"),
    tags: splitList(cell(row, "tags"), /,/),
    brand: cell(row, "vendor"),
    description: descriptionOf(cell(row, "description")),
    leftOut,
    hasFloor: cell(row, "floor") !== "",
  };
}

function stockLimitsSales(row: Row, { cell, has }: ShopifyColumns): boolean {
  const oversell = cell(row, "oversell");
  const tracked = !has("tracker") || cell(row, "tracker") !== "";
  return tracked && oversell.toLowerCase() !== "continue" && !yesOrNo(oversell);
}
