// The store's proof keys and tokens, as rotation has left them. They are in the database, so that
// every instance takes up a new one with no restart.

import type { JWK } from "jose";
import { createProver, type ProofKey, type Prover } from "../../core/negotiation/proof.js";
import { KeyedMutex } from "../../lib/concurrency.js";
import { hashOf } from "../../lib/crypto.js";
import { type Secrets, secret } from "../../lib/secrets.js";
import type { Clock, Instant } from "../../lib/time.js";
import { TOKEN_OWNERS, TOKEN_VARIABLES, type TokenOwner } from "./tokens.js";

/** A token and those that it replaced, each as a hash. */
export interface TokenHistory {
  readonly current: string;
  readonly earlier: readonly { readonly hash: string; readonly until: Instant }[];
}

/** A stored format. A part is absent until it is first rotated. */
export interface Rotations extends Partial<Record<TokenOwner, TokenHistory>> {
  readonly proofKeys?: readonly ProofKey[];
  /** The time of the latest rotation, by which a restore knows the newer of two records. */
  readonly at?: Instant;
}

interface RotationStore {
  read(): Promise<Rotations | undefined>;
  /** Atomic. `change` may be called more than once. */
  update(initial: Rotations, change: (stored: Rotations) => Rotations): Promise<unknown>;
}

/** Says which tokens are good. It compares hashes, so that the time taken tells nothing. */
export class Tokens {
  readonly #secrets: Secrets;
  readonly #rotations: Rotations;
  readonly #now: Clock;

  constructor(secrets: Secrets, rotations: Rotations, now: Clock) {
    this.#secrets = secrets;
    this.#rotations = rotations;
    this.#now = now;
  }

  /**
   * Undefined if the environment sets no such token. One there that rotation has never seen takes
   * the place of all that it has, which is the way back in after a token is lost or stolen.
   */
  historyOf(owner: TokenOwner): TokenHistory | undefined {
    const configured = this.configured(owner);
    if (configured === undefined) return undefined;
    const stored = this.#rotations[owner];
    const isKnown =
      stored?.current === configured || stored?.earlier.some(({ hash }) => hash === configured);
    return isKnown ? stored : { current: configured, earlier: [] };
  }

  /** The histories in which the environment's token has taken the place of all the stored ones. */
  takeovers(): Rotations {
    const taken: Partial<Record<TokenOwner, TokenHistory>> = {};
    for (const owner of TOKEN_OWNERS) {
      const [stored, history] = [this.#rotations[owner], this.historyOf(owner)];
      if (!stored || !history || history === stored) continue;
      // The replaced tokens are kept as ended, so that none can take over again from an old
      // environment.
      const ended = [...stored.earlier.map(({ hash }) => hash), stored.current];
      taken[owner] = { ...history, earlier: ended.map((hash) => ({ hash, until: 0 })) };
    }
    return taken;
  }

  /** The hash of the environment's token. */
  configured(owner: TokenOwner): string | undefined {
    const token = secret(this.#secrets, TOKEN_VARIABLES[owner]);
    return token && hashOf(token);
  }

  accepts(owner: TokenOwner, given: string): boolean {
    const history = this.historyOf(owner);
    const hash = hashOf(given);
    if (!history || history.current === hash) return history !== undefined;
    return history.earlier.some((each) => each.hash === hash && this.#now() < each.until);
  }
}

export interface Credentials {
  readonly prover: Prover;
  tokens(): Tokens;
  /** Takes up what another instance has rotated. */
  refresh(): Promise<void>;
  /** Stores a rotation, and takes it up. `change` may be called more than once. */
  rotate(
    change: (now: { proofKeys: readonly ProofKey[]; tokens: Tokens }) => Rotations,
  ): Promise<void>;
}

/**
 * Stores each token that the environment has replaced as ended. Otherwise a start with an earlier
 * environment, as after a rollback, would let a thief's token back in.
 */
export async function storeTakeovers(credentials: Credentials): Promise<void> {
  if (Object.keys(credentials.tokens().takeovers()).length > 0)
    await credentials.rotate(({ tokens }) => tokens.takeovers());
}

export async function openCredentials(
  store: RotationStore,
  firstKey: JWK,
  secrets: Secrets,
  now: Clock,
): Promise<Credentials> {
  const partsOf = (rotations: Rotations): { proofKeys: readonly ProofKey[]; tokens: Tokens } => ({
    proofKeys: rotations.proofKeys ?? [{ key: firstKey, from: 0 }],
    tokens: new Tokens(secrets, rotations, now),
  });

  async function load(rotations: Rotations = {}): Promise<Loaded> {
    const { proofKeys, tokens } = partsOf(rotations);
    return { text: JSON.stringify(rotations), tokens, prover: await createProver(proofKeys, now) };
  }

  let loaded = await load(await store.read());
  // One at a time, so that a slow read cannot bring back a token that has been ended since.
  const mutex = new KeyedMutex();
  const refresh = (): Promise<void> =>
    mutex.runExclusive("", async () => {
      const rotations = (await store.read()) ?? {};
      if (JSON.stringify(rotations) !== loaded.text) loaded = await load(rotations);
    });

  return {
    prover: { jwks: () => loaded.prover.jwks(), sign: (claims) => loaded.prover.sign(claims) },
    tokens: () => loaded.tokens,
    refresh,
    async rotate(change) {
      await store.update({}, (stored) => ({ ...stored, ...change(partsOf(stored)), at: now() }));
      await refresh();
    },
  };
}

interface Loaded {
  readonly text: string;
  readonly tokens: Tokens;
  readonly prover: Prover;
}
