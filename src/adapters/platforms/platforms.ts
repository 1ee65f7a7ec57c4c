// The list of built-in platforms. No other code outside a platform's folder names one.

import { z } from "zod";
import type { CheckoutEntry } from "../../config/schema.js";
import type { Checkout } from "../../core/negotiation/checkout.js";
import { SetupError } from "../../lib/errors.js";
import { acp } from "./acp/platform.js";
import { code } from "./code/platform.js";
import type { Platform, PlatformDescriptor, PlatformServices } from "./common/platform.js";
import { shopify } from "./shopify/platform.js";
import { stripe } from "./stripe/platform.js";
import { ucp } from "./ucp/platform.js";
import { woocommerce } from "./woocommerce/platform.js";
import { x402 } from "./x402/platform.js";

const LIST = [code, shopify, acp, ucp, x402, stripe, woocommerce] as const;

export const PLATFORMS: readonly PlatformDescriptor[] = LIST;

/** It needs no settings and no secrets, so it serves wherever the configuration names no other. */
export const DEFAULT_PLATFORM = code;
export const DEFAULT_CHECKOUT: readonly CheckoutEntry[] = [{ platform: DEFAULT_PLATFORM.name }];

/** Of every platform, because a job can outlast its platform's entry in the configuration. */
export const PLATFORM_JOB_LABELS: Readonly<Record<string, string>> = Object.fromEntries(
  PLATFORMS.flatMap(({ jobLabels = {} }) => Object.entries(jobLabels)),
);

type Listed = (typeof LIST)[number];
type CodeMaker = Extract<Listed, { makesCodes: true }>["name"];

interface CodesFrom {
  /**
   * The platform that makes the discount code which the session carries. Any but `code` needs an
   * entry of its own in the list.
   */
  codes_from?: CodeMaker;
}

/** An entry of the `checkout` list, as a program writes it. */
type EntryInput<P extends Listed = Listed> = P extends unknown
  ? { platform: P["name"] } & z.input<P["settings"]> &
      (P extends { needsCodes: true } ? CodesFrom : unknown)
  : never;

interface Entry extends CheckoutEntry {
  readonly codes_from?: string;
}

/** The `open` functions that descriptors leave out, by platform. */
export type OptionalPlatforms = {
  readonly [P in Exclude<Listed, { open: unknown }> as P["name"]]?: (
    settings: z.output<P["settings"]>,
    services: PlatformServices,
  ) => Platform;
};

/** The schema of the configuration's `checkout` section. */
export const CheckoutSection = z
  .array(entrySchema())
  .min(1)
  .superRefine((entries, context) => {
    const names = entries.map(({ platform }) => platform);
    for (const [index, { platform, codes_from }] of entries.entries()) {
      const report = (key: string, message: string): void =>
        context.addIssue({ code: "custom", path: [index, key], message });
      if (names.indexOf(platform) < index) report("platform", "is listed for the second time");
      if (codes_from && ![DEFAULT_PLATFORM.name, ...names].includes(codes_from)) {
        report("codes_from", `needs a ${codes_from} entry in this list`);
      }
    }
  });

function entrySchema(): z.ZodType<Entry, EntryInput> {
  const makers = PLATFORMS.filter(({ makesCodes }) => makesCodes).map(({ name }) => name);
  const codes_from = z.enum(makers, mustBeOneOf(makers)).default(DEFAULT_PLATFORM.name);
  const entries: z.ZodObject[] = PLATFORMS.map(({ name, settings, needsCodes }) =>
    settings.safeExtend({ platform: z.literal(name), ...(needsCodes && { codes_from }) }),
  );
  const error = mustBeOneOf(PLATFORMS.map(({ name }) => name));
  // `map` loses each entry's own type, which `EntryInput` works out from the same descriptors.
  const union: z.ZodType = z.discriminatedUnion("platform", entries as [z.ZodObject], { error });
  return union as z.ZodType<Entry, EntryInput>;
}

function mustBeOneOf(names: readonly string[]): string {
  return `must be ${names.slice(0, -1).join(", ")} or ${names.at(-1)}`;
}

/** Opens the entries of a checked `checkout` section, in the store's order of preference. */
export function createPlatforms(
  entries: readonly Entry[],
  services: PlatformServices,
  optional: OptionalPlatforms,
): Platform[] {
  const opened = new Map<string, Platform>();

  function platformNamed(name: string): Platform {
    const entry = entries.find(({ platform }) => platform === name) ?? { platform: name };
    const platform = opened.get(name) ?? open(entry);
    opened.set(name, platform);
    return platform;
  }

  function open(entry: Entry): Platform {
    const { platform: name, codes_from } = entry;
    const descriptor = PLATFORMS.find((each) => each.name === name);
    if (!descriptor) throw new TypeError(`There is no platform named ${name}.`);
    const passedIn: Partial<Record<string, PlatformDescriptor["open"]>> = optional as object;
    const opener = descriptor.open ?? passedIn[name];
    if (!opener) {
      throw new SetupError(
        `The ${name} checkout is not loaded. Pass ${name}Platform from "agent-offers/${name}".`,
      );
    }
    const secrets = Object.fromEntries(
      descriptor.secrets.map((key) => [key, services.secrets[key]]),
    );
    // Only a platform that needs codes has `codes_from`, and only such a one reads `codes`.
    const codes = (codes_from && platformNamed(codes_from).checkout) as Checkout;
    return opener(entry, { ...services, secrets }, codes);
  }

  return entries.map(({ platform }) => platformNamed(platform));
}

/** Whether one of these platforms supplies the products, so that no catalog file is needed. */
export function hasCatalogSource(entries: readonly CheckoutEntry[]): boolean {
  return PLATFORMS.some(
    ({ name, syncsCatalog }) => syncsCatalog && entries.some(({ platform }) => platform === name),
  );
}
