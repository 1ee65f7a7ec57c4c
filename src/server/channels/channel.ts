import type { Context, Hono } from "hono";
import type { Config } from "../../config/schema.js";
import type { Caller } from "../../core/agents/caller.js";
import type { Random } from "../../core/negotiation/ids.js";
import type { Operations } from "../../core/negotiation/operations.js";
import type { Log } from "../../lib/log.js";
import type { Clock } from "../../lib/time.js";
import type { Result } from "../../protocol/problems.js";

export interface Identified {
  readonly caller: Caller;
  /** The bytes that the signature was checked against. The request's own body is spent. */
  readonly body: Uint8Array;
}

export interface DoorContext {
  readonly config: Config;
  readonly operations: Operations;
  /** Reads the body, once and within the limit, and verifies the request's signature. */
  identify(c: Context): Promise<Result<Identified>>;
  readonly now: Clock;
  readonly random: Random;
  readonly log: Log;
}

/**
 * A door translates between one kind of agent and the operations, and holds no rule of the protocol.
 * Its routes are whole paths. Links must start from `publicUrl`, which may carry a prefix.
 */
export type Door = (context: DoorContext) => Hono;
