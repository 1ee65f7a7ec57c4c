// What `init` asks of a shop, and sets up there, once it has the credentials.

import type {
  InitAdvice,
  PlatformDescriptor,
  Registration,
  ShopAccess,
  ShopFacts,
} from "../../adapters/platforms/common/platform.js";
import type { Config } from "../../config/schema.js";
import { StoreSection, TaxRate } from "../../config/store.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { plainText } from "../../lib/plain-text.js";
import { type Secrets, secret, withoutSecrets } from "../../lib/secrets.js";
import { MINUTE } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";

const TIMEOUT_MS = MINUTE;

/** A platform that `init` can choose. */
export type Choosable = PlatformDescriptor & { readonly init: InitAdvice };

/** The process's environment and `fetch`. */
export type Outside = Pick<ShopAccess, "secrets" | "fetch">;

export function hasCredentials({ init }: Choosable, secrets: Secrets): boolean {
  const { secrets: needed = [] } = init;
  return (
    init.hasCredentials?.(secrets) ??
    (needed.length > 0 && needed.every((name) => secret(secrets, name)))
  );
}

/** What the shop says of itself. An answer that the configuration would refuse counts as none. */
export async function describeShop(
  platform: Choosable,
  entry: object,
  outside: Outside,
): Promise<ShopFacts> {
  const facts = await call(platform, outside, "The shop could not be read", (access) =>
    platform.init.describeShop?.(platform.settings.parse(entry), access),
  );
  const { shape } = StoreSection;
  return {
    ...facts,
    name: shape.name.safeParse(facts?.name).data,
    url: shape.url.safeParse(facts?.url).data,
    currency: shape.currency.safeParse(facts?.currency).data,
    timeZone: shape.time_zone.safeParse(facts?.timeZone).data,
    taxRate: TaxRate.safeParse(facts?.taxRate).success ? facts?.taxRate : undefined,
  };
}

export async function registerWebhooks(
  platform: Choosable,
  config: Config,
  outside: Outside,
): Promise<Registration | undefined> {
  const [entry = {}] = config.checkout ?? [];
  return call(platform, outside, "The webhooks could not be registered", (access) =>
    platform.init.registerWebhooks?.(entry, { ...access, config }),
  );
}

async function call<T>(
  { secrets: names }: Choosable,
  outside: Outside,
  failure: string,
  hook: (access: ShopAccess) => Promise<T> | undefined,
): Promise<T | undefined> {
  const secrets = Object.fromEntries(names.map((name) => [name, secret(outside.secrets, name)]));
  const access = { secrets, fetch: outside.fetch, now: Date.now, log: () => {} };
  try {
    return await withTimeout(TIMEOUT_MS, async (signal) => hook({ ...access, signal }));
  } catch (error) {
    const cause = plainText(withoutSecrets(errorText(error), Object.values(secrets)), 2000);
    throw new SetupError(`${failure}, so nothing was written: ${cause}`);
  }
}
