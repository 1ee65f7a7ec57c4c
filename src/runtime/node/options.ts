// Apart from open.ts, whose types lead to Drizzle's, which compile only with `skipLibCheck`.

import type { Catalog } from "../../core/catalog/catalog.js";
import type { Checkout } from "../../core/negotiation/checkout.js";
import { SetupError } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import type { Secrets } from "../../lib/secrets.js";
import type { ConfigInput } from "../config.js";

export interface NodeOptions {
  /** The path of the configuration file, or the same settings as an object. */
  readonly config: string | ConfigInput;
  /** The folder for the database. It is not used if `env` has a DATABASE_URL. */
  readonly data: string;
  /** The shop's own product lookup, instead of a catalog file. */
  readonly catalog?: Catalog;
  /** The shop's own checkouts. They come before those in the configuration. */
  readonly checkouts?: readonly Checkout[];
  /** Where secrets are read from. Defaults to `process.env`. */
  readonly env?: Secrets;
  /** Defaults to JSON lines on standard error. */
  readonly log?: Log;
}

/** For callers without types, whose slips would otherwise surface far from their cause. */
export function checkOptions({
  config,
  data,
  catalog,
  checkouts = [],
}: Partial<NodeOptions> = {}): void {
  function need(isMet: boolean, what: string): void {
    if (!isMet) throw new SetupError(`agentOffers() needs ${what}.`);
  }
  need(
    Boolean(config) && !(config instanceof URL),
    "`config`: a path as a string, or the settings",
  );
  need(typeof data === "string", "`data`: the database's folder, as a string");
  need(
    !catalog || [catalog.get, catalog.search].every((member) => typeof member === "function"),
    "`catalog` to have the functions `get` and `search`. A catalog file is named in the configuration",
  );
  need(Array.isArray(checkouts), "`checkouts` to be an array");
}
