import { eq } from "drizzle-orm";
import { base64url, exportJWK, generateKeyPair, type JWK } from "jose";
import type { SignOuts } from "../../core/reporting/reports.js";
import { type Database, param, params, query, type Work } from "./database.js";

const select = query(({ db, t }) =>
  db
    .select({ value: t.settings.value })
    .from(t.settings)
    .where(eq(t.settings.name, param("name"))),
);

const upsert = query(({ db, t }) =>
  db
    .insert(t.settings)
    .values(params("name", "value"))
    .onConflictDoUpdate({ target: t.settings.name, set: { value: param("value") } }),
);

const insertOnce = query(({ db, t }) =>
  db.insert(t.settings).values(params("name", "value")).onConflictDoNothing(),
);

/** Settings are small JSON values that every instance shares. */
export function* readSetting<T>(name: string): Work<T | undefined> {
  const [row] = yield* select({ name });
  return row && JSON.parse(row.value);
}

export function* writeSetting(name: string, value: unknown): Work<void> {
  yield* upsert({ name, value: JSON.stringify(value) });
}

/** Stores the value unless the setting has one, and returns whichever stands. */
export function* settleSetting<T>(name: string, value: T): Work<T> {
  yield* insertOnce({ name, value: JSON.stringify(value) });
  return (yield* readSetting<T>(name)) ?? value;
}

const KEYS = "keys";

export interface StoreKeys {
  /** Draws the hidden reserves. A new one would show agents a second sample of every floor. */
  readonly secret: Uint8Array;
  /** The private Ed25519 key that signs offer proofs. */
  readonly signingKey: JWK;
}

interface Stored {
  readonly secret: string;
  readonly signingKey: JWK;
}

function decode({ secret, signingKey }: Stored): StoreKeys {
  return { secret: base64url.decode(secret), signingKey };
}

/** The store's keys, if a gateway has ever started on this database. */
export async function readKeys(database: Database): Promise<StoreKeys | undefined> {
  const stored = await database.read(() => readSetting<Stored>(KEYS));
  return stored && decode(stored);
}

/** Makes the keys once. Of instances that start together, all get the first one's. */
export async function ensureKeys(
  database: Database,
  random: (length: number) => Uint8Array,
): Promise<StoreKeys> {
  const existing = await readKeys(database);
  if (existing) return existing;
  const { privateKey } = await generateKeyPair("EdDSA", { extractable: true });
  const fresh = { secret: base64url.encode(random(32)), signingKey: await exportJWK(privateKey) };
  return decode(await database.write(() => settleSetting(KEYS, fresh)));
}

const SIGN_OUTS = "console_sign_outs";

export function sqlSignOuts(database: Database): SignOuts {
  return {
    count: async () => (await database.read(() => readSetting<number>(SIGN_OUTS))) ?? 0,
    add: () =>
      database.write(function* () {
        yield* writeSetting(SIGN_OUTS, ((yield* readSetting<number>(SIGN_OUTS)) ?? 0) + 1);
      }),
  };
}
