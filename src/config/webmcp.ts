import { z } from "zod";
import { scalar } from "./values.js";

const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;

/** A browser refuses to register a tool at all if one of its origins is not secure. */
const SecureOrigin = scalar(
  "an https origin with no path, such as https://buyer.example",
  (value) => {
    if (!URL.canParse(value) || value.includes("*")) return undefined;
    const { protocol, hostname, origin, href } = new URL(value);
    const secure = protocol === "https:" || (protocol === "http:" && LOOPBACK.test(hostname));
    return secure && href === `${origin}/` ? origin : undefined;
  },
);

export const WebMcpSection = z.strictObject({
  exposed_to: z.array(SecureOrigin).max(100).default([]),
});
