import { Hono } from "hono";
import type { Checkout, Payments } from "../core/negotiation/checkout.js";
import { PATHS } from "../protocol/constants.js";

/** Gives each checkout the paths under its name, for webhooks and payment pages. */
export function checkoutRoutes(checkouts: readonly Checkout[], payments: Payments): Hono {
  const app = new Hono();
  for (const checkout of checkouts) {
    const root = `${PATHS.checkout}/${checkout.name}`;
    app.all(
      `${root}/*`,
      (c) =>
        checkout.fetch?.(c.req.raw, { path: c.req.path.slice(root.length), payments }) ??
        c.notFound(),
    );
  }
  return app;
}
