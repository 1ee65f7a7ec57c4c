import { base64url, exportJWK, generateKeyPair, type JWK } from "jose";
import type { Database } from "./database.js";
import { readSetting, settleSetting } from "./settings.js";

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
