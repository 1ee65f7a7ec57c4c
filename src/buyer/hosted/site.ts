import type { Log } from "../../lib/log.js";
import type { Listing } from "../purchase/stores.js";
import type { Visitors } from "./visitors.js";

/** What the routes for assistants and the pages for people are given. */
export interface AgentSite {
  /** The public origin, which is also the agent's identity. */
  readonly url: string;
  /** The stores that the operator named. */
  readonly stores: readonly Listing[];
  /** Visitors may name no other. */
  readonly onlyNamed?: boolean;
  readonly visitors: Visitors;
  readonly log: Log;
}

/** `c.env.address` is the caller's IP address. */
export interface AgentEnv {
  readonly Bindings: { readonly address: string };
}

export const MCP_PATH = "/mcp";

/** Followed by the id of a request for approval. Whoever has that link may answer it. */
export const APPROVAL_PATH = "/approve/";
