import { z } from "zod";
import { count, Flag, scalar, text } from "./values.js";

const Category = scalar("a tag in lower case, such as home-appliances", (value) =>
  /^[a-z0-9][a-z0-9 -]{0,39}$/.test(value) ? value : undefined,
);

export const ChatSection = z.strictObject({
  enabled: Flag.default(false),
  rep_name: text(80).default("Sales assistant"),
  tagline: text(79).optional(),
  city: text(80).optional(),
  categories: z.array(Category).min(1).max(6).optional(),
  max_products: count(0, 1000).default(100),
});
export type ChatConfig = z.output<typeof ChatSection>;
