import { z } from "zod";
import { count, Flag, text } from "./values.js";

export const ChatSection = z.strictObject({
  enabled: Flag.default(false),
  rep_name: text(80).default("Offer Desk"),
  tagline: text(79).optional(),
  city: text(80).optional(),
  max_products: count(0, 1000).default(100),
});
