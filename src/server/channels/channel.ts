import type { Context, Hono } from "hono";
import type { Caller } from "../../core/agents/caller.js";
import type { Operations } from "../../core/negotiation/operations.js";
import type { Services } from "../../core/negotiation/services.js";
import type { Result } from "../../protocol/problems.js";

/**
 * A channel translates between one kind of agent and the operations, and holds no rule of the
 * protocol. Its routes are whole paths. Links must start from `publicUrl`, which may carry a prefix.
 */
export type Channel = (context: ChannelContext) => Hono;

/** All that a channel is given. Pricing and the catalog are left out, so that it cannot leak them. */
export interface ChannelContext extends Pick<Services, "config" | "now" | "random" | "log"> {
  readonly operations: Operations;
  /** Reads the body, once and within the limit, and verifies the request's signature. */
  identify(c: Context): Promise<Result<Identified>>;
}

export interface Identified {
  readonly caller: Caller;
  /** The bytes that the signature was checked against. The request's own body is spent. */
  readonly body: Uint8Array;
}
