import { hashOf } from "../../lib/crypto.js";
import { LIMITS } from "../../protocol/constants.js";

const HASH_LENGTH = 10;

/** Shopify gives a product without options the one value "Default Title". */
function chosen(optionValues: readonly string[]): string[] {
  return optionValues
    .map((value) => value.trim())
    .filter((value) => value !== "" && value.toLowerCase() !== "default title");
}

/** The SKU of a variant that has none, such as `blue-shirt/M/Red`. */
export function variantSku(handle: string, optionValues: readonly string[]): string {
  const sku = [handle, ...chosen(optionValues)].join("/");
  if (sku.length <= LIMITS.skuLength) return sku;
  const start = sku.slice(0, LIMITS.skuLength - HASH_LENGTH - 1).replace(/\p{Cs}$/u, "");
  return `${start}/${hashOf(sku).slice(0, HASH_LENGTH)}`;
}

/** Such as `Blue shirt - M / Red`. */
export function variantTitle(title: string, optionValues: readonly string[]): string {
  const options = chosen(optionValues).join(" / ");
  return options ? `${title} - ${options}` : title;
}
