import type { Instant } from "../../lib/time.js";
import type { Job } from "../jobs/jobs.js";
import type { BudgetDraw } from "./budget.js";
import type { Event, Transition } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";

export interface StoredAnswer {
  /** Stands for the agent and its message id. */
  readonly key: string;
  readonly fingerprint: string;
  readonly status: number;
  readonly body: string;
  readonly keepUntil: Instant;
  /** The part that it shares with other answers. It has no body if it is stored already. */
  readonly base?: { readonly key: string; readonly body?: string };
}

/** Binds a single-use signature to the one message that it may carry. */
export interface NonceBinding {
  readonly key: string;
  readonly message: string;
  readonly keepUntil: Instant;
}

/** What a change does to the stock of a negotiation's products. */
export interface StockChange {
  /** A `handoff` takes nothing. It may be paid without a hold, so the stock of that time is noted. */
  readonly kind: "handoff" | "hold" | "release" | "sale";
  readonly negotiationId: string;
  readonly items: Negotiation["items"];
  /** The currency of the catalog that is served. */
  readonly currency: string;
  readonly at: Instant;
}

/** All of a change is committed, or none of it. */
export interface Change {
  readonly transition?: Transition;
  readonly answer?: StoredAnswer;
  readonly nonce?: NonceBinding;
  readonly jobs?: readonly Job[];
  /** The id of a job that has nothing left to do. */
  readonly cancelledJob?: string;
  /** A normalised code that now leads to the negotiation. */
  readonly code?: string;
  /** The offer leaves one order, passes to one, or both. An order that has paid is never refused. */
  readonly hold?: { readonly from?: string; readonly to?: string; readonly isPaid: boolean };
  readonly stock?: StockChange;
  readonly budget?: BudgetDraw;
  /** Moves the agent's score, which starts at `first`, by `weight` of the way to `outcome`. */
  readonly reputation?: {
    readonly agent: string;
    readonly first: number;
    readonly outcome: 0 | 1;
    readonly weight: number;
    /** The deal is in the score already, as unpaid. */
    readonly isCounted?: boolean;
  };
}

export type CommitOutcome =
  | "committed"
  /** The negotiation has moved on, or the message id, nonce or stock is taken. Load and decide again. */
  | "outdated"
  | "order_holds_another"
  | "over_budget";

export interface ReplayLookup {
  readonly answer?: Omit<StoredAnswer, "key" | "keepUntil" | "base">;
  readonly nonceBoundTo?: string;
}

/** Where negotiations and their answers are stored. */
export interface Ledger {
  load(negotiationId: string): Promise<Negotiation | undefined>;
  /** The id of the negotiation that begins so. */
  completeId(prefix: string): Promise<string | undefined>;
  loadByCode(code: string): Promise<Negotiation | undefined>;
  /** The negotiation that this order holds, or has paid for. */
  loadByOrder(orderId: string): Promise<Negotiation | undefined>;
  /** Oldest first. */
  eventsOf(negotiationId: string): Promise<readonly Event[]>;
  findReplay(keys: { readonly answer?: string; readonly nonce?: string }): Promise<ReplayLookup>;
  /** Resolves once the change is on disk. */
  commit(change: Change): Promise<CommitOutcome>;
}
