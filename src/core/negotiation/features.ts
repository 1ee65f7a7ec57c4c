import type { Config } from "../../config/schema.js";
import { type Refusal, refuse } from "../../protocol/problems.js";

/** The optional parts of the protocol that this store has. */
export function featuresOf({ policy }: Config): string[] {
  return ["delivery_window", ...(policy.review ? ["review"] : [])];
}

export function requireFeatures(
  config: Config,
  required: readonly string[] | undefined,
): Refusal | undefined {
  const missing = required?.filter((feature) => !featuresOf(config).includes(feature));
  if (!missing?.length) return undefined;
  return refuse(
    "unsupported_feature",
    `requires: this store lacks ${missing.map((name) => JSON.stringify(name)).join(", ")}. ` +
      `It has ${featuresOf(config).join(", ")}.`,
  );
}
