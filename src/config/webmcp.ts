import { z } from "zod";
import { isConfidential, scalar } from "./values.js";

/** A browser refuses to register a tool at all if one of its origins is not secure. */
const SecureOrigin = scalar(
  "an https origin with no path, such as https://buyer.example",
  (value) => {
    if (!URL.canParse(value) || value.includes("*")) return undefined;
    const { origin, href } = new URL(value);
    return isConfidential(href) && href === `${origin}/` ? origin : undefined;
  },
);

export const WebMcpSection = z.strictObject({
  exposed_to: z.array(SecureOrigin).max(100).default([]),
});
