// Joins variants to their products, drops what is not sold, and gives the rest one SKU each.

import { variantSku } from "../../../core/catalog/catalog.js";
import { quoted } from "../../../lib/errors.js";
import { LIMITS } from "../../../protocol/constants.js";
import { isScientific } from "../../../protocol/written-amounts.js";
import { AMOUNT_FIELDS } from "./amounts.js";
import { isUnset } from "./cells.js";
import type { Draft } from "./draft.js";
import type { Format } from "./format.js";
import type { FileReport } from "./report.js";
import { forEachPausing } from "./table.js";

/** The drafts of what the shop sells, some perhaps with a fault. The others go to the report. */
export async function joinVariants(
  drafts: readonly Draft[],
  format: Format,
  report: FileReport,
): Promise<Draft[]> {
  const withVariants = format.variants ? await joinAll(drafts, format, report) : new Set<Draft>();
  const sold: Draft[] = [];
  await forEachPausing(drafts, (draft) => {
    const { place, role, leftOut, fault } = draft;
    if (role === "extra") report.note(`skipped as ${leftOut}`, place);
    else if (repeats(draft, sold.at(-1)))
      report.note("skipped as a repeat of the row above", place);
    else if (leftOut) report.leaveOut(place, leftOut);
    else if (role === "parent" || (role === "product" && withVariants.has(draft))) {
      if (fault) report.reject(place, fault);
      else if (!withVariants.has(draft)) {
        report.leaveOut(place, "a variable product with no variations in the file");
      }
    } else {
      const isVariant = role === "variant" || withVariants.has(draft) || draft.options.length > 0;
      draft.family = draft.parent || (isVariant ? draft.handle || draft.title : undefined);
      sold.push(draft);
    }
  });
  await assignSkus(sold, format, report);
  return sold;
}

/** Some programs fill a variant's cells down into the rows of its images. */
function repeats(draft: Draft, above: Draft | undefined): boolean {
  if (draft.role !== "variant" || draft.sku !== above?.sku || draft.handle === "") return false;
  const same = [...AMOUNT_FIELDS, "handle", "stock", "leftOut", "fault"] as const;
  return (
    draft.options.join("/") === above.options.join("/") &&
    same.every((field) => draft[field] === above[field])
  );
}

/** Returns the products that have variants. */
async function joinAll(
  drafts: readonly Draft[],
  format: Format,
  report: FileReport,
): Promise<Set<Draft>> {
  // A pass of its own, because sorting the sheet may have moved a product below its variants.
  const named = new Map<string, Draft>();
  const contested = new Set<string>();
  await forEachPausing(drafts, (draft) => {
    for (const name of namesOf(draft, format)) {
      const earlier = named.get(name);
      if (!earlier) named.set(name, draft);
      // Some programs repeat the product's cells on each of its rows.
      else if (draft.role === "first") draft.role = "variant";
      else if (earlier.role === "first" || draft.fault) earlier.fault ??= contest(name);
      else contested.add(name);
    }
  });

  const withVariants = new Set<Draft>();
  let above: Draft | undefined;
  await forEachPausing(drafts, (draft) => {
    if (draft.role !== "variant") {
      if (draft.role !== "extra") above = draft;
      return;
    }
    const name = format.variants === "by-parent" ? draft.parent : draft.handle;
    const product = format.variants === "by-position" ? above : named.get(name);
    if (product) withVariants.add(product);
    // Without its product's tags, a variant would slip past the policy's exclusions.
    if (!product) disown(draft, name, format);
    else if (contested.has(name)) draft.fault ??= contest(name);
    else inherit(draft, product, format, report);
  });
  return withVariants;
}

function contest(name: string): string {
  return `two rows describe the product ${quoted(name)}`;
}

/** What variants may call this row. */
function namesOf({ role, handle, sku, id }: Draft, { variants }: Format): string[] {
  if (variants === "by-parent") {
    return role === "parent" ? [sku, id && `id:${id}`].filter((name) => name !== "") : [];
  }
  const isProduct = role !== "variant" && role !== "extra";
  return variants === "by-handle" && isProduct && handle !== "" ? [handle] : [];
}

function disown(variant: Draft, name: string, { variants }: Format): void {
  if (variants === "by-position") variant.fault ??= "is a variant, but no product stands above it";
  else if (variants === "by-handle") {
    variant.fault ??= name ? `no row gives ${quoted(name)} a title` : "has no handle";
  } else if (name) variant.fault ??= `its parent ${quoted(name)} is not in the file`;
  else if (!variant.fault) variant.leftOut ??= "a variation of no product";
}

function inherit(variant: Draft, product: Draft, format: Format, report: FileReport): void {
  variant.leftOut ??= product.leftOut;
  if (product.fault) {
    variant.fault ??= `its product's ${report.unit} ${product.place} cannot be read`;
  } else if (format.variants === "by-position" && product.role === "first") {
    // Only the order ties these rows together, and a sheet is easily sorted.
    if (variant.options.length !== product.options.length || variant.options.length === 0) {
      variant.fault ??= "has no title, and its options are not those of the product above it";
    }
  }
  if (format.variants !== "by-parent" || variant.title === "") variant.title = product.title;
  variant.handle = product.handle;
  if (product.role !== "first") variant.parent = product.sku || variant.parent;
  variant.tags = variant.tags.length > 0 ? [...product.tags, ...variant.tags] : product.tags;
  variant.brand ||= product.brand;
  if (variant.otherPrices.length > 0) {
    // Shopify says only on a product's first row that a market does not have it.
    const isLeftOut = (at: number): boolean => /^false$/i.test(product.otherPrices[at] ?? "");
    variant.otherPrices = variant.otherPrices.map((text, at) => (isLeftOut(at) ? "false" : text));
  }
  variant.description ||= product.description;
  variant.cost_currency ||= product.cost_currency;
  if (isUnset(variant.map)) variant.map = product.map;
  // A first row's date is that of its own variant's stock.
  if (product.role !== "first") variant.stocked_at ||= product.stocked_at;
  if (product.sharesStock) variant.stock = product.stock;

  if (isUnset(variant.floor) && !isUnset(product.floor)) {
    variant.floor = product.floor;
    if (product.role === "first") {
      report.note("has no floor, so takes that of its product's first row", variant.place);
    }
  }
  for (const field of format.inherits ?? []) {
    if (field === "stock" ? /^(parent)?$/i.test(variant.stock) : isUnset(variant[field])) {
      variant[field] = product[field];
      // A product's sale is a sale from its own price, and from no other.
      if (field === "price") {
        variant.sale_price ||= product.sale_price;
        variant.compare_at ||= product.compare_at;
      }
    }
  }
}

async function assignSkus(
  drafts: readonly Draft[],
  { keyedBy }: Format,
  report: FileReport,
): Promise<void> {
  const keyOf = ({ id, handle, title, options }: Draft): string => {
    if (keyedBy === "handle") return (handle || title) && variantSku(handle || title, options);
    return keyedBy && id && !isScientific(id) ? `id:${id}`.slice(0, LIMITS.skuLength) : "";
  };
  const rekey = (draft: Draft, cause: string): void => {
    const key = keyOf(draft);
    if (key === "" || key === draft.sku || draft.fault) return;
    const basis = keyedBy === "id" ? "id" : "handle and options";
    report.note(`has a SKU that is ${cause}, so is keyed by its ${basis}`, draft.place);
    draft.shopSku = draft.sku;
    draft.sku = key;
  };

  await forEachPausing(drafts, (draft) => {
    if (draft.sku === "") draft.sku = keyOf(draft);
    else if (draft.sku.length > LIMITS.skuLength) rekey(draft, "too long");
    draft.fault ??= skuFault(draft.sku);
  });
  const shared = await sharingSkus(drafts);
  if (shared.length === 0) return;
  await forEachPausing(shared, (draft) => rekey(draft, "shared"));
  await forEachPausing(await sharingSkus(drafts), (draft) => {
    draft.fault ??= `the SKU ${quoted(draft.sku)} is shared`;
  });
}

async function sharingSkus(drafts: readonly Draft[]): Promise<Draft[]> {
  const seen = new Set<string>();
  const shared = new Set<string>();
  await forEachPausing(drafts, ({ sku }) => {
    if (seen.size === seen.add(sku).size && sku !== "") shared.add(sku);
  });
  return shared.size === 0 ? [] : drafts.filter(({ sku }) => shared.has(sku));
}

/** Why this cannot be a product's SKU. */
export function skuFault(sku: string): string | undefined {
  if (sku === "") return "has no SKU";
  let cause: string;
  if (isScientific(sku)) {
    cause = "has lost digits to scientific notation. Keep SKUs as text, not as numbers";
  } else if (/[\p{Cc}\p{Cs}\ufffd]|^\{…\}$/u.test(sku)) cause = "is not one line of text";
  else if (sku.length > LIMITS.skuLength) cause = `is longer than ${LIMITS.skuLength} characters`;
  else return undefined;
  return `the SKU ${quoted(sku)} ${cause}`;
}
