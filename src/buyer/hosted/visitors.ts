// Each visitor's purchase: stored, bounded, and loaded when it is used.
import QuickLRU from "quick-lru";
import { KeyedMutex } from "../../lib/concurrency.js";
import { hashOf } from "../../lib/crypto.js";
import { DAY, MINUTE } from "../../lib/time.js";
import type { Shopper } from "../mcp/tools.js";
import { DeclinedError, describeFailure } from "../purchase/errors.js";
import { Purchase, type SavedPurchase } from "../purchase/purchase.js";
import { NEWCOMER_SCORE, nextScore, type StoreScores } from "../purchase/stores.js";
import { type AgentDatabase, EVERY_NETWORK, type VisitorRow } from "./database.js";
import { issuedAt, newHandle } from "./handles.js";
import { revisit } from "./holding.js";
import type { Hold, Holds } from "./holds.js";
import type { Caller, CallerNetwork, Limits } from "./limits.js";
import { Reach, type ReachOptions } from "./reach.js";
import { type Allowance, connectVisitor, type SigningOptions } from "./signing.js";

/** From a visitor's last change. A merchant's review may take a day. */
const VISITOR_LIFE_MS = 2 * DAY;

const KIB = 1024;
/** Every stored visitor counts as the least, so that it can go on when the database is full. */
const VISITOR_BYTES = { least: 16 * KIB, most: 256 * KIB };
const QUOTAS = { address: 256 * KIB ** 2, shared: KIB ** 3, all: 2 * KIB ** 3 };
const KEPT = { events: 50, scores: 50, connections: 5 };
const REVISITS = { each: 500, atOnce: 20 };
/** The agent's own calls count against this, so that no visitor can use up their allowance. */
const OWN_NETWORK: CallerNetwork = { name: "agent", kind: "shared" };

/** `use` runs after this visitor's earlier calls, and stores what its work changed. */
export type Visitor = Omit<Shopper, "linkTo">;

interface State {
  readonly purchase: SavedPurchase;
  readonly scores: [origin: string, score: number][];
}

interface Loaded {
  readonly purchase: Purchase;
  readonly scores: Map<string, number>;
  /** Whose call is running. The same visitor may come from another network next time. */
  caller: Caller;
  row?: Omit<VisitorRow, "state">;
  /** Of the state as it was loaded or last stored. */
  hash?: string;
}

export interface VisitorsOptions extends SigningOptions, ReachOptions {
  readonly database: AgentDatabase;
  readonly limits: Limits;
  readonly holds: Holds;
  /** Signs handles. */
  readonly secret: string;
}

export class Visitors {
  readonly #options: VisitorsOptions;
  readonly #reach: Reach;
  readonly #mutex = new KeyedMutex();
  readonly #inUse = new Map<string, Loaded>();
  /** A loaded purchase keeps its connections to stores, which must not grow stale. */
  readonly #recent = new QuickLRU<string, Loaded>({ maxSize: 50, maxAge: 5 * MINUTE });

  constructor(options: VisitorsOptions) {
    this.#options = options;
    this.#reach = new Reach(options, options.limits);
  }

  /** A secret that names a new visitor. Nothing is stored until its purchase changes. */
  newHandle(): string {
    return newHandle(this.#options.secret, this.#options.now());
  }

  /** Undefined if the handle was not issued here, or has expired. `address` is the caller's IP. */
  find(handle: string, address: string): Visitor | undefined {
    const { secret, database, now } = this.#options;
    const issued = issuedAt(secret, handle);
    if (issued === undefined) return undefined;
    const key = hashOf(handle);
    const isLive = issued + VISITOR_LIFE_MS > now() || database.visitor("key", key, now());
    return isLive ? this.#visitor(key, address) : undefined;
  }

  /** The visitor whose latest request for approval has this id, answered or not. */
  ofApproval(id: string, address: string): Visitor | undefined {
    const row = this.#options.database.visitor("approval", id, this.#options.now());
    return row && this.#visitor(row.key, address);
  }

  /** Gives idle visitors' open offers back to their stores, and finds out which orders were paid. */
  async revisitHolds(): Promise<void> {
    const due = this.#options.holds.due(REVISITS.each).values();
    const lanes = Array.from({ length: REVISITS.atOnce }, async () => {
      // A store that fails is tried again when the hold is next due.
      for (const hold of due) await this.#revisit(hold).catch(describeFailure);
    });
    await Promise.all(lanes);
  }

  #revisit(due: Hold): Promise<void> {
    const { holds } = this.#options;
    const caller = { key: due.visitor, network: OWN_NETWORK };
    return this.#mutex.runExclusive(caller.key, async () => {
      const hold = holds.claim(due);
      if (hold) await this.#use(caller, (purchase) => revisit(purchase, hold));
    });
  }

  #visitor(key: string, address: string): Visitor {
    const { limits, holds } = this.#options;
    const caller = { key, network: limits.networkOf(address) };
    return {
      read: () => this.#load(caller).purchase,
      use: (work) =>
        limits.during(caller, () => {
          holds.touch(key);
          return this.#mutex.runExclusive(key, () => this.#use(caller, work));
        }),
      whileWaiting: (wait) => limits.during(caller, wait),
    };
  }

  async #use<T>(caller: Caller, work: (purchase: Purchase) => T | Promise<T>): Promise<T> {
    const loaded = Object.assign(this.#load(caller), { caller });
    if (!loaded.row && this.#isFull(loaded)) {
      throw new DeclinedError("agent_full", "This agent has no room for a new visitor. Try later.");
    }
    this.#inUse.set(caller.key, loaded);
    this.#recent.delete(caller.key);
    try {
      return await work(loaded.purchase);
    } finally {
      this.#inUse.delete(caller.key);
      // If this throws, the copy in memory is lost with it, so that nobody reads what is not stored.
      this.#save(loaded);
      const isSmall = loaded.purchase.negotiations.size <= KEPT.connections;
      if (loaded.row && isSmall) this.#recent.set(caller.key, loaded);
    }
  }

  #load(caller: Caller): Loaded {
    const { database, now } = this.#options;
    const known = this.#inUse.get(caller.key) ?? this.#recent.get(caller.key);
    if (known && (known.row?.expires_at ?? Infinity) > now()) return known;
    const stored = database.visitor("key", caller.key, now());
    const loaded = this.#open(caller, stored && JSON.parse(stored.state));
    loaded.hash = hashOf(stateOf(loaded));
    if (!stored) return loaded;
    const { state: _, ...row } = stored;
    this.#recent.set(caller.key, Object.assign(loaded, { row }));
    return loaded;
  }

  #open(caller: Caller, state?: State): Loaded {
    const { stores: listings, limits, holds, now } = this.#options;
    const scores = new Map(state?.scores);
    const allowance: Allowance = {
      fetchFor: (store) => this.#reach.fetchFor(store, loaded.caller),
      spend: (...cost) => limits.spend(loaded.caller, ...cost),
      holds,
      caller: () => loaded.caller,
    };
    const options = {
      ...{ listings, now, scores: scoresIn(scores), checkpoint: () => this.#save(loaded) },
      rejectsReplaced: true,
      connect: (store: string, signal: AbortSignal) =>
        connectVisitor(this.#options, allowance, store, signal),
    };
    const purchase = state ? Purchase.restore(state.purchase, options) : new Purchase(options);
    const loaded: Loaded = { purchase, scores, caller };
    return loaded;
  }

  #save(loaded: Loaded): void {
    const { database, now } = this.#options;
    const { purchase, caller, row: old } = loaded;
    const room = this.#isFull(loaded) ? (old?.bytes ?? VISITOR_BYTES.least) : VISITOR_BYTES.most;
    const state = fitted(loaded, room);
    const hash = hashOf(state);
    if (hash === loaded.hash) return;
    const row = {
      key: caller.key,
      network: old?.network ?? caller.network.name,
      approval: purchase.pending?.id ?? old?.approval ?? null,
      bytes: Math.max(VISITOR_BYTES.least, bytesIn(state)),
      expires_at: now() + VISITOR_LIFE_MS,
    };
    database.saveVisitor({ ...row, state });
    Object.assign(loaded, { row, hash });
  }

  /** Nobody is ever pushed out to make room, since whoever came in a flood would choose who. */
  #isFull({ row, caller: { network } }: Loaded): boolean {
    const { database } = this.#options;
    return (
      database.usage(row?.network ?? network.name) >= QUOTAS[network.kind] ||
      database.usage(EVERY_NETWORK) >= QUOTAS.all
    );
  }
}

function stateOf({ purchase, scores }: Loaded): string {
  const state: State = {
    purchase: purchase.save(),
    scores: [...scores].slice(-KEPT.scores),
  };
  return JSON.stringify(state);
}

/** The state in at most `room` bytes. The purchase loses what its person would miss least. */
function fitted(loaded: Loaded, room: number): string {
  const { purchase } = loaded;
  const { auditTrail } = purchase.context;
  auditTrail.shorten(KEPT.events);
  for (;;) {
    const state = stateOf(loaded);
    if (bytesIn(state) <= room) return state;
    const [largest] = [...purchase.negotiations.values()]
      .filter(
        ({ store, unansweredAccept }) => !unansweredAccept && store !== purchase.approved?.store,
      )
      .map((each) => ({ store: each.store, size: JSON.stringify(each.save()).length }))
      .sort((a, b) => b.size - a.size);
    if (auditTrail.entries.length > 0) auditTrail.shorten(0);
    else if (largest) purchase.negotiations.delete(largest.store);
    else if (purchase.orders.length > 1) purchase.orders.shift();
    else throw new DeclinedError("too_large", "This purchase is too large for the agent to keep.");
  }
}

function bytesIn(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** Each visitor has its own, so that none can make a store look bad to another. */
function scoresIn(scores: Map<string, number>): StoreScores {
  const of = (store: string): number => scores.get(new URL(store).origin) ?? NEWCOMER_SCORE;
  return {
    of,
    record: (store, event) => void scores.set(new URL(store).origin, nextScore(of(store), event)),
  };
}
