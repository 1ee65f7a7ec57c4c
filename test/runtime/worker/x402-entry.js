import { agentOffers } from "agent-offers/worker";
import { x402Platform } from "agent-offers/x402";
import config from "../../../examples/worker/agent-offers.yaml";

const checkouts = (secrets) => [
  {
    name: "own",
    kinds: ["discount_code"],
    issue: ({ code }) => ({ code }),
    fetch: async () => Response.json({ sees: secrets.OWN_KEY }),
  },
];
const { worker, AgentOffersStore } = agentOffers({ config, x402: x402Platform, checkouts });

export { AgentOffersStore };
export default worker;
