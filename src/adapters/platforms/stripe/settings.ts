import { z } from "zod";
import { Endpoint, isConfidential, scalar, text } from "../../../config/values.js";
import { countriesIn } from "../../../protocol/places.js";

/** A Session shows no more shipping rates than this. */
export const MAX_RATES = 5;

const Places = z
  .array(
    scalar("a country's code such as DE, or EU", (value) =>
      countriesIn(value.toUpperCase()).length > 0 ? value.toUpperCase() : undefined,
    ),
  )
  .min(1)
  .max(250);

const ShippingRate = z.strictObject({
  /** What the buyer sees, such as `Standard`. */
  name: text(100),
  /** The charge, in the store's currency. */
  amount: text(30),
  /** The countries that it is for. Without it, the rate holds wherever the shop ships. */
  to: Places.optional(),
});

export const StripeSettings = z.strictObject({
  /**
   * Where the buyer goes after paying. Without it, they come back to the link, which then says that
   * the offer is paid.
   */
  success_url: Endpoint.optional(),
  /** Where the back button on Stripe's page leads. Without it, `store.url`. */
  cancel_url: Endpoint.optional(),
  /**
   * `automatic` is Stripe Tax. A list may have 10 rates. Without it, Stripe Tax is used if the
   * account has set it up, and otherwise none is added.
   */
  tax: z
    .union(
      [
        z.enum(["automatic", "none"]),
        z
          .array(z.string().regex(/^txr_\w{1,250}$/))
          .min(1)
          .max(10),
      ],
      "must be `automatic`, `none`, or a list of Stripe's tax rates such as [txr_1AbC]",
    )
    .optional(),
  /**
   * Where you ship, or `none` for goods that need no address. Without it, the store's markets or
   * its currency's home, and each rate's `to`.
   */
  ship_to: z
    .union(
      [z.literal("none"), Places],
      "must be `none`, or a list of countries' codes such as [US, CA] or [EU]",
    )
    .optional(),
  /**
   * Your shipping rates. `[]` ships free. Without it, the account's active rates in the store's
   * currency are used, and shipping is free if it has none.
   */
  shipping: z.array(ShippingRate).max(50).optional(),
  /** The ways to pay that may be offered, such as `sepa_debit`. */
  payment_methods: z
    .array(z.string().regex(/^[a-z\d_]{1,40}$/, "must be Stripe's name for one, such as card"))
    .min(1)
    .max(50)
    .default(["card"]),
  /** The address of a stand-in for Stripe, in tests. */
  api_url: Endpoint.refine(
    isConfidential,
    "must begin with https://, because the secret key is sent there",
  ).prefault("https://api.stripe.com"),
});
export type StripeSettings = z.output<typeof StripeSettings>;
