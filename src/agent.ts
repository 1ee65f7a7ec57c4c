// The hosted agent on Cloudflare Workers. An entry of its own, so that a gateway's Worker lacks it.

export {
  type HostedAgentSettings,
  type HostedAgentWorker,
  hostedAgent,
} from "./runtime/agent/worker.js";
