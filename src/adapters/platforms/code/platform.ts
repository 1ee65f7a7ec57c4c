import { z } from "zod";
import { Endpoint } from "../../../config/values.js";
import type { Intent } from "../../../core/negotiation/checkout.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import type { PlatformDescriptor } from "../common/platform.js";

const Settings = z.strictObject({
  /**
   * Where the buyer enters the code. `{code}` in it becomes the code, and `{items}` a pair such as
   * `sku=V15&quantity=1` for each line, up to 4,000 characters. Without it, `store.url`.
   */
  url: Endpoint.optional(),
});

/** Servers refuse much longer addresses. A basket that passes this is left out of the link. */
const MAX_ITEMS_LENGTH = 4000;

/** The gateway's own single-use code, which the shop's checkout brings to the redemption API. */
export const code = {
  name: "code",
  settings: Settings,
  secrets: [],
  makesCodes: true,
  init: {
    needsCheckoutToken: true,
    checkoutComment: [
      "An accepted offer becomes a single-use code. The shop's checkout must redeem it through the",
      "merchant API, with the token in AGENT_OFFERS_CHECKOUT_TOKEN.",
    ],
  },
  open(settings, { config }) {
    const url = settings.url ?? config.store.url;
    return {
      checkout: {
        name: "code",
        kinds: ["discount_code"],
        // The redemption lists these terms, and the shop's checkout grants them.
        perks: "all",
        gifts: true,
        paymentDays: "all",
        buyerReference: true,
        // The redemption checks that the cart is in the offer's currency.
        currencies: "all",
        redeemsCode: true,
        issue: (intent) => ({ code: intent.code, url: linkTo(url, intent) }),
      },
    };
  },
} as const satisfies PlatformDescriptor<z.output<typeof Settings>>;

function linkTo(template: string, intent: Intent): string {
  const items = orderLinesOf(intent)
    .map(({ sku, quantity }) => new URLSearchParams({ sku, quantity: String(quantity) }))
    .join("&");
  return template
    .replace(/\{code\}|%7Bcode%7D/g, intent.code)
    .replace(/\{items\}|%7Bitems%7D/g, items.length <= MAX_ITEMS_LENGTH ? items : "");
}
