// Kept apart from open.ts, so that the package's public types do not import Drizzle's, which compile
// only with `skipLibCheck`.

import type { Catalog } from "../../core/catalog/catalog.js";
import type { Checkout } from "../../core/negotiation/checkout.js";
import { SetupError } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import type { Secrets } from "../../lib/secrets.js";
import type { ConfigInput } from "../config.js";

/**
 * The options of `agentOffers`.
 *
 * @example
 * ```ts
 * import { agentOffers, type NodeOptions } from "agent-offers/node";
 *
 * const options: NodeOptions = {
 *   config: "agent-offers.yaml",
 *   data: "./data",
 *   log: (level, event, fields) => console[level](event, fields),
 * };
 * const offers = await agentOffers(options);
 * ```
 */
export interface NodeOptions {
  /**
   * The path of the configuration file, or the same settings as an object. Required. The file, and
   * the catalog that it names, are loaded again when they change.
   */
  readonly config: string | ConfigInput;
  /**
   * The folder for the SQLite database, which is made if it is missing. Required, but not used if
   * `env` has a `DATABASE_URL`.
   */
  readonly data: string;
  /** The shop's own product lookup. Defaults to the catalog that the gateway imports and stores. */
  readonly catalog?: Catalog;
  /** The shop's own checkouts. They come before those in the configuration. Defaults to none. */
  readonly checkouts?: readonly Checkout[];
  /**
   * Where secrets and `DATABASE_URL` are read from. Defaults to `process.env`, and then the file
   * `.env.agent-offers` beside the configuration file.
   */
  readonly env?: Secrets;
  /** Where the gateway's events go. Defaults to JSON lines on standard error. */
  readonly log?: Log;
}

/** For JavaScript callers, whose mistakes would otherwise fail far from their cause. */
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
