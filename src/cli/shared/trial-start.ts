// Finds out whether `serve` would start, by running the start's own checks on a throwaway database.

import { randomBytes } from "node:crypto";
import { basename } from "node:path";
import { MODEL_SECRETS } from "../../adapters/models/models.js";
import { PLATFORMS } from "../../adapters/platforms/platforms.js";
import { openThrowaway } from "../../adapters/storage/sqlite/throwaway.js";
import { requireTaxBasis } from "../../core/pricing/unknown-tax.js";
import { createGateway } from "../../gateway.js";
import { SetupError } from "../../lib/errors.js";
import { type Secrets, secret } from "../../lib/secrets.js";
import { nodeFetchPublic } from "../../runtime/node/fetch-public.js";
import { requireProducts } from "../../runtime/node/open.js";
import { loadOptionalPlatforms, loadSdk } from "../../runtime/node/optional.js";
import { TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import type { LocalStore } from "./local-store.js";

/** Why the gateway would not start. It calls nothing outside, and leaves the store's data alone. */
export async function startFaults(
  { config, products, catalogStore }: LocalStore,
  { file, secrets, isStandalone }: { file: string; secrets: Secrets; isStandalone: boolean },
): Promise<string[]> {
  const database = openThrowaway();
  const steps = [
    async () => {
      const platforms = await loadOptionalPlatforms(config);
      const fetchPublic = nodeFetchPublic();
      await createGateway({
        config,
        database,
        secrets,
        platforms,
        loadSdk,
        fetchPublic,
        isStandalone,
        log: () => {},
      });
    },
    async () => {
      // Middleware may be given the shop's own lookup.
      if (isStandalone) await requireProducts({ config, secrets, catalogStore }, file);
    },
    async () => {
      if (config.catalog) requireTaxBasis(config.store, products, basename(config.catalog.file));
    },
  ];
  const results = await Promise.allSettled(steps.map((step) => step()));
  await database.close();
  return results.flatMap((result) => {
    if (result.status === "fulfilled") return [];
    if (result.reason instanceof SetupError) return [result.reason.message];
    throw result.reason;
  });
}

/** Adds well-formed values for the secrets that are missing here, and kept where the gateway runs. */
export function withStandIns(given: Secrets): Secrets {
  const names = [
    TOKEN_VARIABLE,
    "AGENT_OFFERS_WEBHOOK_SECRET",
    ...MODEL_SECRETS,
    ...PLATFORMS.flatMap(({ secrets }) => secrets),
  ];
  const standIn = (name: string): string =>
    name.endsWith("_URL") ? "https://elsewhere.invalid" : randomBytes(33).toString("base64");
  const missing = names.filter((name) => !secret(given, name));
  return { ...given, ...Object.fromEntries(missing.map((name) => [name, standIn(name)])) };
}
