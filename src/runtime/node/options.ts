// Apart from open.ts, whose types lead to Drizzle's, which compile only with `skipLibCheck`.

import type { Catalog } from "../../catalog/catalog.js";
import type { Secrets } from "../../checkout/platform.js";
import type { ConfigInput } from "../../config/schema.js";
import type { Log } from "../../log.js";
import type { Checkout } from "../../negotiation/checkout.js";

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
