import type { OptionalPlatforms } from "../../adapters/platforms/platforms.js";
import type { Config } from "../../config/schema.js";

/** Loads the heavy platforms that this configuration names, and no others. */
export async function loadOptionalPlatforms({ checkout = [] }: Config): Promise<OptionalPlatforms> {
  if (!checkout.some(({ platform }) => platform === "x402")) return {};
  return { x402: (await import("../../x402.js")).x402Platform };
}
