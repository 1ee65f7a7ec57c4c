// The gateway as middleware for a Node server.

export { type AgentOffers, agentOffers } from "./runtime/node/middleware.js";
export type { NodeOptions } from "./runtime/node/options.js";
