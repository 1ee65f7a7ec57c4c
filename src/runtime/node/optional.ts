import { createRequire } from "node:module";
import { type OptionalPlatforms, PLATFORMS } from "../../adapters/platforms/platforms.js";
import type { Config } from "../../config/schema.js";
import { errorCode } from "../../lib/errors.js";

/** Loads each configured platform whose descriptor leaves `open` out. See `PlatformDescriptor`. */
export async function loadOptionalPlatforms({ checkout = [] }: Config): Promise<OptionalPlatforms> {
  const loaded: Record<string, unknown> = {};
  for (const { name, open } of PLATFORMS) {
    if (open || !checkout.some(({ platform }) => platform === name)) continue;
    const module = await import(/* @vite-ignore */ `../../adapters/platforms/${name}/open.js`);
    loaded[name] = module[`${name}Platform`];
  }
  return loaded;
}

/** The SDK of the chat's model, if it is installed. Not by `import`, since a configuration is checked at once. */
export function loadSdk(packageName: string): unknown {
  try {
    return createRequire(import.meta.url)(packageName).default;
  } catch (error) {
    if (errorCode(error) === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}
