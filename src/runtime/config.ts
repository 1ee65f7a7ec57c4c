// `config/` knows no platform, so the `checkout` section is joined to the rest here.

import type { z } from "zod";
import { CheckoutSection } from "../adapters/platforms/platforms.js";
import { checkConfigWith, parseConfigWith } from "../config/parse.js";
import type { Config, configSchema } from "../config/schema.js";

/**
 * The configuration as a program writes it: the keys and values of `agent-offers.yaml`.
 *
 * @example
 * ```ts
 * import type { ConfigInput } from "agent-offers";
 *
 * export const config: ConfigInput = {
 *   store: { name: "Trailhead", url: "https://shop.example", currency: "USD" },
 *   policy: { max_discount: "15%" },
 *   checkout: [{ platform: "code", url: "https://shop.example/cart?code={code}" }],
 * };
 * ```
 */
export type ConfigInput = z.input<ReturnType<typeof configSchema<typeof CheckoutSection>>>;

/** Reads YAML or JSON text. Throws a SetupError that gives each fault's file, line and cause. */
export function parseConfig(text: string, file = "configuration"): Config {
  return parseConfigWith(CheckoutSection, text, file);
}

/** Checks a configuration that a program built. */
export function checkConfig(value: unknown): Config {
  return checkConfigWith(CheckoutSection, value);
}
