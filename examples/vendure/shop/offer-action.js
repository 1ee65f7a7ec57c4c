import { PromotionOrderAction } from "@vendure/core";

/**
 * Brings an offer's units to the offer's total. Add it to `promotionOptions.promotionActions`.
 *
 * Vendure's own actions take an amount off, so two codes add up, and so do a code and a sale.
 * This one names the price to reach, and gives only what is still missing.
 */
export const offerAction = new PromotionOrderAction({
  code: "agent_offer",
  description: [{ languageCode: "en", value: "Charge an agent offer's total for its goods" }],
  args: {
    total: { type: "int" },
    /** JSON: the offered quantity of each variant, by SKU. */
    quantities: { type: "string" },
    /** JSON: the most that those units may cost before the code, by SKU. */
    maxCartTotals: { type: "string" },
  },
  // Promotions run in rising order of priority. This one must see what the others have given.
  priorityValue: 1_000_000,
  execute(ctx, order, { total, quantities, maxCartTotals }) {
    if (order.couponCodes.length !== 1) return 0;
    const price = ctx.channel.pricesIncludeTax ? "proratedLinePriceWithTax" : "proratedLinePrice";
    const bounds = JSON.parse(maxCartTotals);
    let charged = 0;
    for (const [sku, offered] of Object.entries(JSON.parse(quantities))) {
      const lines = order.lines.filter((line) => line.productVariant.sku === sku);
      const units = lines.reduce((sum, line) => sum + line.quantity, 0);
      if (units < offered) return 0;
      const cost = Math.floor(
        (lines.reduce((sum, line) => sum + line[price], 0) * offered) / units,
      );
      // The price has risen too far since the offer, so the code is void.
      if (cost > bounds[sku]) return 0;
      charged += cost;
    }
    return Math.min(0, total - charged);
  },
});
