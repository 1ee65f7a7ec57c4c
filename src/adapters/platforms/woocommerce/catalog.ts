// Reads the shop's products and variations for the catalog sync: all of them, or some by id.

import { z } from "zod";
import type { StoreConfig } from "../../../config/store.js";
import { PRODUCT_LIMITS, variantTitle } from "../../../core/catalog/catalog.js";
import { oneLine } from "../../../core/catalog/product-text.js";
import { chunks } from "../../../lib/chunks.js";
import { sum } from "../../../protocol/money.js";
import { type CatalogSource, gtinIn, type SourceVariant } from "../common/catalog-source.js";
import { type Api, fieldsOf, Identified, PAGE_SIZE, Position, pageFrom, START } from "./api.js";
import { disagreements, readPriceBasis } from "./shop.js";
import { Amount, Metadata, metaValue, nameById, Text, toMinor } from "./values.js";

/** Variations are listed by their parent, so each request reads those of one product. */
const VARIATION_REQUESTS = { page: 4, update: 12 };
const MAX_CATEGORY_DEPTH = 10;

/** Where the two common plugins keep a cost. */
const COST_KEYS = ["_wc_cog_cost", "_alg_wc_cog_cost"];

/** What a simple product and a variation both have. */
const Goods = z.object({
  id: z.int(),
  sku: z.string().trim(),
  permalink: z.string(),
  purchasable: z.boolean(),
  /** What the cart charges. A dated sale reaches it only when a daily job has run. */
  price: Amount.optional().catch(undefined),
  regular_price: Amount.optional().catch(undefined),
  manage_stock: z.union([z.boolean(), z.literal("parent")]),
  stock_quantity: z.number().nullable(),
  stock_status: z.string(),
  backorders_allowed: z.boolean(),
  global_unique_id: z.string().nullish(),
  cost_of_goods_sold: z.object({ total_value: z.number().nullable() }).optional(),
  meta_data: Metadata,
});
type Goods = z.output<typeof Goods>;

const Terms = z.array(z.object({ id: z.int(), name: Text })).default([]);

const Product = Goods.extend({
  type: z.string(),
  name: Text,
  catalog_visibility: z.string(),
  post_password: z.string().optional(),
  short_description: Text,
  description: Text,
  categories: Terms,
  tags: Terms,
  brands: Terms,
  variations: z.array(z.int()),
});
type Product = z.output<typeof Product>;

const Variation = Goods.extend({ attributes: z.array(z.object({ option: Text })) });

const Category = z.object({ id: z.int(), name: Text, parent: z.int() });
type Category = z.output<typeof Category>;

/** What a product gives each of its variants. */
const Family = z.object({
  id: z.int(),
  sku: z.string(),
  cost: z.string().optional(),
  title: z.string(),
  tags: z.array(z.string()),
  brand: z.string().optional(),
  description: z.string().optional(),
  /** The ids of the variations that are still to be read. */
  unread: z.array(z.int()),
});
type Family = z.output<typeof Family>;

const Cursor = z.object({ next: Position.optional(), families: z.array(Family) });

/** What some requests gave, and the families that need more. */
interface Reading {
  readonly variants: readonly SourceVariant[];
  readonly leftOut: number;
  readonly families: readonly Family[];
}

const PUBLISHED = { status: "publish", include_meta: COST_KEYS };
const PRODUCTS = { path: "wc/v3/products", query: { ...PUBLISHED, ...fieldsOf(Product) } };

/** The ids that it reads are those of products, never of variations. */
export function wooCatalog(api: Api, store: StoreConfig): CatalogSource {
  const { currency } = store;

  async function requireAgreement(signal: AbortSignal): Promise<void> {
    const conflicts = disagreements(await readPriceBasis(api, signal), store);
    if (conflicts.length > 0) throw new Error(conflicts.join(" "));
  }

  return {
    name: "woocommerce",
    title: "WooCommerce",
    leftOut:
      "Hidden products, other types than simple and variable, and goods with no usable price or cost",
    async readPage(saved, signal) {
      if (saved === null) await requireAgreement(signal);
      let { next, families } = Cursor.parse(saved ? JSON.parse(saved) : { families: [] });
      let read: Reading;
      if (families.length > 0) {
        read = await readVariations(api, families, VARIATION_REQUESTS.page, currency, signal);
      } else {
        const page = await pageFrom(api, PRODUCTS, next ?? START, signal);
        read = await readFamilies(api, page.rows, currency, signal);
        next = page.next;
      }
      const isDone = !next && read.families.length === 0;
      const cursor = isDone ? undefined : JSON.stringify({ next, families: read.families });
      return { variants: read.variants, leftOut: read.leftOut, next: cursor };
    },
    async readProducts(ids, signal) {
      await requireAgreement(signal);
      const { variants, families } = await readSome(api, { include: ids }, currency, signal);
      if (families.length > 0) return undefined;
      return new Map(ids.map((id) => [id, variants.filter(({ family }) => family === id)]));
    },
  };
}

/** Judged by the newest products. */
export async function hasCosts(api: Api, currency: string, signal: AbortSignal): Promise<boolean> {
  const { variants } = await readSome(api, {}, currency, signal);
  return variants.some(({ cost }) => cost);
}

/** Reads one page of products, and as many of their variations as an update may. */
async function readSome(
  api: Api,
  filter: { include?: readonly string[] },
  currency: string,
  signal: AbortSignal,
): Promise<Omit<Reading, "leftOut">> {
  const query = { ...PRODUCTS.query, ...filter, per_page: PAGE_SIZE };
  const { data } = await api({ ...PRODUCTS, query, answer: z.array(Identified) }, signal);
  const first = await readFamilies(api, data, currency, signal);
  const rest = await readVariations(
    api,
    first.families,
    VARIATION_REQUESTS.update,
    currency,
    signal,
  );
  return { variants: [...first.variants, ...rest.variants], families: rest.families };
}

/** Gives the simple products as variants, and the variable ones as families to be read. */
async function readFamilies(
  api: Api,
  rows: readonly object[],
  currency: string,
  signal: AbortSignal,
): Promise<Reading> {
  const products = rows.flatMap((row) => Product.safeParse(row).data ?? []).filter(isShown);
  const categories = await readCategories(api, products, signal);
  const ofType = (type: string): Product[] => products.filter((each) => each.type === type);
  const variants = ofType("simple").flatMap(
    (product) => toVariant(product, familyOf(product, categories), [], currency) ?? [],
  );
  const families = ofType("variable")
    .filter(({ variations }) => variations.length > 0)
    .map((product) => familyOf(product, categories));
  return { variants, families, leftOut: rows.length - variants.length - families.length };
}

function isShown({ catalog_visibility, post_password }: Product): boolean {
  return catalog_visibility !== "hidden" && !post_password;
}

/** The products' categories and all those above them, so that a rule on Clothing covers Hats. */
async function readCategories(
  api: Api,
  products: readonly Product[],
  signal: AbortSignal,
): Promise<Map<number, Category>> {
  const known = new Map<number, Category>();
  let wanted = products.flatMap(({ categories }) => categories.map(({ id }) => id));
  for (let depth = 0; depth < MAX_CATEGORY_DEPTH && wanted.length > 0; depth++) {
    const found: Category[] = [];
    for (const include of chunks([...new Set(wanted)], PAGE_SIZE)) {
      const query = { include, per_page: PAGE_SIZE };
      const call = { path: "wc/v3/products/categories", query, answer: z.array(Category) };
      found.push(...(await api(call, signal)).data);
    }
    for (const category of found) known.set(category.id, category);
    wanted = found.map(({ parent }) => parent).filter((id) => id > 0 && !known.has(id));
  }
  return known;
}

function familyOf(product: Product, categories: ReadonlyMap<number, Category>): Family {
  // The loop also visits the parents that it adds.
  const lineage = new Set(product.categories.map(({ id }) => id));
  for (const id of lineage) lineage.add(categories.get(id)?.parent ?? 0);
  const above = [...lineage].flatMap((id) => categories.get(id) ?? []);
  const terms = [...product.tags, ...product.categories, ...above];
  return {
    id: product.id,
    sku: product.sku,
    cost: costIn(product),
    title: product.name,
    tags: [...new Set(terms.map(({ name }) => oneLine(name, PRODUCT_LIMITS.name)))],
    brand: product.brands[0] && oneLine(product.brands[0].name, PRODUCT_LIMITS.name),
    description: product.short_description || product.description || undefined,
    unread: product.variations,
  };
}

/** By id and not by page, so that a variation that is deleted meanwhile hides no other. */
async function readVariations(
  api: Api,
  waiting: readonly Family[],
  requests: number,
  currency: string,
  signal: AbortSignal,
): Promise<Reading> {
  const families = [...waiting];
  const variants: SourceVariant[] = [];
  for (let left = requests; left > 0; left--) {
    const family = families.shift();
    if (!family) break;
    const include = family.unread.slice(0, PAGE_SIZE);
    const query = { ...PUBLISHED, ...fieldsOf(Variation), include, per_page: PAGE_SIZE };
    const path = `wc/v3/products/${family.id}/variations`;
    const { data } = await api({ path, query, answer: z.array(Identified) }, signal);
    for (const variation of data.flatMap((row) => Variation.safeParse(row).data ?? [])) {
      const options = variation.attributes.map(({ option }) => option);
      const variant = toVariant(variation, family, options, currency);
      if (variant) variants.push(variant);
    }
    const unread = family.unread.slice(PAGE_SIZE);
    if (unread.length > 0) families.unshift({ ...family, unread });
  }
  const [before, after] = [waiting, families].map((all) => sum(all, ({ unread }) => unread.length));
  return { variants, families, leftOut: (before ?? 0) - (after ?? 0) - variants.length };
}

/** As the shop wrote it. A cost of zero is one that was never entered. */
function costIn({ cost_of_goods_sold: own, meta_data }: Goods): string | undefined {
  const costs = [
    own?.total_value?.toFixed(6),
    ...COST_KEYS.map((key) => metaValue(meta_data, key)),
  ];
  return costs.find((cost) => cost && Amount.safeParse(cost).data !== 0n);
}

/** Undefined for goods that are not for sale, or whose price or cost cannot be read. */
function toVariant(
  goods: Goods,
  family: Family,
  options: readonly string[],
  currency: string,
): SourceVariant | undefined {
  const { id, permalink, manage_stock, stock_quantity, global_unique_id: gtin } = goods;
  // Prices and costs may be finer than the currency. Each is rounded to its safe side.
  const price = toMinor(goods.price ?? 0n, currency, "down");
  const regular = Math.max(price, toMinor(goods.regular_price ?? 0n, currency, "down"));
  const { data: cost = -1n } = Amount.safeParse(costIn(goods) ?? family.cost ?? "0");
  if (!goods.purchasable || price <= 0 || cost < 0n) return undefined;
  // A variation with no SKU shows its parent's.
  const isInherited = id !== family.id && goods.sku === family.sku;
  const isLimited = manage_stock && !goods.backorders_allowed;
  return {
    [isInherited ? "shopSku" : "sku"]: goods.sku || undefined,
    otherNames: [nameById(id)],
    family: String(family.id),
    title: oneLine(variantTitle(family.title, options), PRODUCT_LIMITS.title),
    price: regular,
    sale: regular > price ? { price } : undefined,
    cost: toMinor(cost, currency, "up") || undefined,
    stock: isLimited ? Math.max(0, Math.floor(stock_quantity ?? 0)) : undefined,
    available: goods.stock_status !== "outofstock",
    tags: family.tags,
    platformId: String(id),
    url: permalink.length <= PRODUCT_LIMITS.url ? permalink : undefined,
    gtin: gtinIn(gtin),
    brand: family.brand,
    description: family.description,
  };
}
