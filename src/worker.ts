// The gateway on Cloudflare Workers.

export {
  type AgentOffersWorker,
  agentOffers,
  type WorkerOptions,
} from "./runtime/worker/create.js";
