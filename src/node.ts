export { type AgentOffers, agentOffers } from "./runtime/node/middleware.js";
export type { NodeOptions } from "./runtime/node/open.js";
