import type { LocalCheckout } from "../../../core/negotiation/checkout.js";

/** The gateway's own single-use code, which the shop's checkout brings to the redemption API. */
export function codeCheckout(url: string): LocalCheckout {
  return {
    name: "code",
    kinds: ["discount_code"],
    // The redemption lists the perks, and the shop's checkout grants them.
    perks: "all",
    redeemsCode: true,
    issue: ({ code }) => ({ code, url: url.replace(/\{code\}|%7Bcode%7D/g, code) }),
  };
}
