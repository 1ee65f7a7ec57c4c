import { type OptionalPlatforms, PLATFORMS } from "../../adapters/platforms/platforms.js";
import type { Config } from "../../config/schema.js";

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
