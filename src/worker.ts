export {
  type AgentOffersWorker,
  agentOffers,
  type WorkerOptions,
} from "./runtime/worker/create.js";
