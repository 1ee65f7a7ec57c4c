// Small JSON values that every instance shares, such as the store's keys.

import { eq, sql } from "drizzle-orm";
import { base64url, exportJWK, generateKeyPair, type JWK } from "jose";
import { singleFlight } from "../../lib/concurrency.js";
import { type Database, lockingQuery, param, params, query, type Work } from "./database.js";

export const KEYS = "keys";
export const ROTATIONS = "rotations";
export const SIGN_OUTS = "console_sign_outs";

interface StoreKeys {
  /** Seeds the hidden reserves. A new secret would give agents a second clue to every floor. */
  readonly secret: Uint8Array;
  /** The private Ed25519 key that signs offer proofs until a rotation. It names the store for ever. */
  readonly signingKey: JWK;
}

interface EncodedKeys {
  readonly secret: string;
  readonly signingKey: JWK;
}

/** Undefined too if it has been cleared, which stores null. */
export function* readSetting<T>(name: string): Work<T | undefined> {
  const [row] = yield* select({ name });
  return (row && JSON.parse(row.value)) ?? undefined;
}

export function* writeSetting(name: string, value: unknown): Work<void> {
  yield* upsert({ name, value: JSON.stringify(value) });
}

/** Reads a setting within a write, and makes other instances' changes to it wait for that write. */
export function* lockSetting<T>(name: string, initial: T): Work<T> {
  const [row] = yield* insertOrLock({ name, value: JSON.stringify(initial) });
  return row ? JSON.parse(row.value) : initial;
}

/** The store's keys, if a gateway has ever started on this database. */
export async function readKeys(database: Database): Promise<StoreKeys | undefined> {
  const stored = await database.read(() => readSetting<EncodedKeys>(KEYS));
  return stored && decodeKeys(stored);
}

/** Makes the keys on the first start. Instances that start together all get the first one's. */
export async function ensureKeys(
  database: Database,
  random: (length: number) => Uint8Array,
): Promise<StoreKeys> {
  const existing = await readKeys(database);
  if (existing) return existing;
  const { privateKey } = await generateKeyPair("EdDSA", { extractable: true });
  const fresh = { secret: base64url.encode(random(32)), signingKey: await exportJWK(privateKey) };
  return database.write(function* () {
    yield* insertOnce({ name: KEYS, value: JSON.stringify(fresh) });
    return decodeKeys((yield* readSetting<EncodedKeys>(KEYS)) ?? fresh);
  });
}

function decodeKeys({ secret, signingKey }: EncodedKeys): StoreKeys {
  return { secret: base64url.decode(secret), signingKey };
}

/** One setting, such as what has been rotated. Storage does not look inside. */
export function sqlSetting<T>(
  database: Database,
  name: string,
): {
  read(): Promise<T | undefined>;
  update(initial: T, change: (stored: T) => T): Promise<void>;
} {
  return {
    read: () => database.read(() => readSetting<T>(name)),
    update: (initial, change) =>
      database.write(function* () {
        yield* writeSetting(name, change(yield* lockSetting(name, initial)));
      }),
  };
}

/** Counts the console's sign-outs. */
export function sqlSignOuts(database: Database): {
  count(): Promise<number>;
  add(): Promise<void>;
} {
  return {
    // Any visitor to the console can cause this read, and the console is never shed.
    count: singleFlight(
      async () => (await database.read(() => readSetting<number>(SIGN_OUTS))) ?? 0,
    ),
    add: () =>
      database.write(function* () {
        yield* writeSetting(SIGN_OUTS, ((yield* readSetting<number>(SIGN_OUTS)) ?? 0) + 1);
      }),
  };
}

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

const insertOrLock = lockingQuery(({ db, t }) =>
  db
    .insert(t.settings)
    .values(params("name", "value"))
    .onConflictDoUpdate({ target: t.settings.name, set: { value: sql`${t.settings.value}` } })
    .returning({ value: t.settings.value }),
);

const insertOnce = query(({ db, t }) =>
  db.insert(t.settings).values(params("name", "value")).onConflictDoNothing(),
);
