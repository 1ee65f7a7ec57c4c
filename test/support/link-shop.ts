import type { Created, Intent, PlatformCheckout } from "../../src/index.js";

/** A shop's own checkout that makes links. `next` spoils the next call after it has taken effect. */
export function linkShop(name = "links") {
  const live = new Set<string>();
  const paid = new Set<string>();
  const next: ((created: Created, intent: Intent) => Created | Promise<Created>)[] = [];
  const checkout: PlatformCheckout = {
    name,
    kinds: ["checkout_link"],
    async create(intent) {
      const url = `https://shop.example/${name}/${intent.reference}`;
      live.add(url);
      const created = { handoff: { url }, readBack: intent };
      return next.shift()?.(created, intent) ?? created;
    },
    async revoke({ reference }) {
      const url = `https://shop.example/${name}/${reference}`;
      if (paid.has(url)) return { paidOrderId: "paid-order" };
      live.delete(url);
      return undefined;
    },
  };
  return { checkout, live, paid, next };
}
