import modelSdk from "@anthropic-ai/sdk";
import { agentOffers } from "agent-offers/worker";
import config from "../../../examples/worker/agent-offers.yaml";

const { worker, AgentOffersStore } = agentOffers({ config, modelSdk });

export { AgentOffersStore };
export default worker;
