import type { Hono } from "hono";
import type { Operations } from "../../core/negotiation/operations.js";
import type { Services } from "../../core/negotiation/services.js";
import type { Identify } from "../shared/request.js";

/**
 * A channel translates between one kind of agent and the operations, and holds no rule of the
 * protocol. Its routes are whole paths. Links must start from `publicUrl`, which may carry a prefix.
 */
export type Channel = (context: ChannelContext) => Hono;

/** All that a channel is given. Pricing and the catalog are left out, so that it cannot leak them. */
export interface ChannelContext
  extends Pick<Services, "config" | "now" | "random" | "log" | "chatModel"> {
  readonly operations: Operations;
  readonly identify: Identify;
}
