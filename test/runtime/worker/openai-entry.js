import { agentOffers } from "agent-offers/worker";
import modelSdk from "openai";
import config from "../../../examples/worker/agent-offers.yaml";

const { worker, AgentOffersStore } = agentOffers({ config, modelSdk });

export { AgentOffersStore };
export default worker;
