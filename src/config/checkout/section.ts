import { z } from "zod";
import { Endpoint } from "../values.js";

const Code = z.strictObject({
  platform: z.literal("code"),
  /** Where the buyer enters the code. `{code}` in it is filled in. */
  url: Endpoint.optional(),
});

const Platform = z.discriminatedUnion("platform", [Code]);
export type PlatformConfig = z.output<typeof Platform>;

export const CheckoutSection = z.array(Platform).min(1).max(8);
