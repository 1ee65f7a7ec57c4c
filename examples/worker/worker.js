import { agentOffers } from "agent-offers/worker";
import config from "./agent-offers.yaml";

const { worker, AgentOffersStore } = agentOffers({ config });

export { AgentOffersStore };
export default worker;
