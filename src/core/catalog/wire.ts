// Products and imports as the merchant API sends and receives them.

import { z } from "zod";
import { SECOND, timestamp } from "../../lib/time.js";
import { identifier, MoneyInput, Sku } from "../../protocol/fields.js";
import { formatMoney, type Minor, parseMoney } from "../../protocol/money.js";
import { OLDEST_STOCK, PRODUCT_LIMITS, type Product } from "./catalog.js";
import type { ImportSummary } from "./catalog-store.js";

const Time = z.iso.datetime({ offset: true }).transform(Date.parse);
const Name = identifier(PRODUCT_LIMITS.name);

type Prices = Pick<Product, "price" | "sale">;

const SALE_IS_LOWER = { path: ["sale", "price"], error: "must be below the price" };

function isSaleLower({ price, sale }: Prices): boolean {
  return !sale || sale.price < price;
}

function amountIn(currency: string) {
  return MoneyInput.transform((value, context) => {
    const parsed = parseMoney(value, currency);
    if ("amount" in parsed && parsed.amount < PRODUCT_LIMITS.amount) return parsed.amount;
    context.addIssue("fault" in parsed ? parsed.fault : "is too large");
    return z.NEVER;
  });
}

function pricesIn(currency: string) {
  const Price = amountIn(currency).refine((amount) => amount > 0, "must be above zero");
  const Sale = z.strictObject({ price: Price, from: Time.optional(), until: Time.optional() });
  return { price: Price, sale: Sale.optional() };
}

/** A product's schema. Unknown keys are refused, or a misspelt floor would be lost. */
export function wireProduct(currency: string, others: readonly string[] = []): z.ZodType<Product> {
  const Amount = amountIn(currency);
  const otherPrices = others.map((code) => [
    code,
    z.strictObject(pricesIn(code)).refine(isSaleLower, SALE_IS_LOWER).exactOptional(),
  ]);
  const OtherPrices = z.strictObject(Object.fromEntries(otherPrices));
  return z
    .strictObject({
      sku: Sku,
      shop_sku: Sku.optional(),
      family: Name.optional(),
      title: identifier(PRODUCT_LIMITS.title),
      ...pricesIn(currency),
      prices: (OtherPrices as z.ZodType<Record<string, Prices>>).optional(),
      cost: Amount.optional(),
      floor: Amount.optional(),
      map: Amount.optional(),
      stock: z.int().min(0).optional(),
      stocked_at: Time.refine((time) => time >= OLDEST_STOCK, "is too long ago").optional(),
      available: z.boolean().optional(),
      tags: z.array(Name).max(PRODUCT_LIMITS.tags).optional(),
      lead_time_seconds: z
        .int()
        .min(0)
        .max(PRODUCT_LIMITS.leadTime / SECOND)
        .optional(),
      platform_id: Name.optional(),
      url: identifier(PRODUCT_LIMITS.url)
        .regex(/^https?:\/\/\S+$/i, "must be an http or https URL")
        .optional(),
      gtin: z
        .string()
        .regex(/^\d{8,14}$/, "must be 8 to 14 digits")
        .optional(),
      mpn: Name.optional(),
      brand: Name.optional(),
      description: z.string().max(PRODUCT_LIMITS.description).optional(),
    })
    .refine(isSaleLower, SALE_IS_LOWER)
    .transform(({ lead_time_seconds, platform_id, shop_sku, stocked_at, ...product }) => ({
      ...product,
      shopSku: shop_sku,
      stockedAt: stocked_at,
      leadTime: ifSet(lead_time_seconds, (seconds) => seconds * SECOND),
      platformId: platform_id,
    }));
}

export function toWire(product: Product, currency: string): object {
  const { prices, leadTime, platformId, shopSku, stockedAt, ...rest } = product;
  const money = (amount: Minor): string => formatMoney(amount, currency);
  return {
    ...rest,
    shop_sku: shopSku,
    ...pricesToWire(product, currency),
    prices:
      prices &&
      Object.fromEntries(
        Object.entries(prices).map(([code, own]) => [code, pricesToWire(own, code)]),
      ),
    cost: ifSet(product.cost, money),
    floor: ifSet(product.floor, money),
    map: ifSet(product.map, money),
    stocked_at: ifSet(stockedAt, timestamp),
    lead_time_seconds: ifSet(leadTime, (length) => length / SECOND),
    platform_id: platformId,
  };
}

function pricesToWire({ price, sale }: Prices, currency: string): object {
  return {
    price: formatMoney(price, currency),
    sale: sale && {
      price: formatMoney(sale.price, currency),
      from: ifSet(sale.from, timestamp),
      until: ifSet(sale.until, timestamp),
    },
  };
}

export type WireSummary = Omit<ImportSummary, "at"> & { readonly at: string };

export function wireSummary(summary: ImportSummary): WireSummary {
  return { ...summary, at: timestamp(summary.at) };
}

function ifSet<T>(value: number | undefined, convert: (value: number) => T): T | undefined {
  return value === undefined ? undefined : convert(value);
}
