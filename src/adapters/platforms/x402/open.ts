import { errorText } from "../../../lib/errors.js";
import { type Chain, connectChain } from "../../../lib/evm.js";
import { headerSecret } from "../../../lib/secrets.js";
import type { Token } from "../../../protocol/tokens.js";
import type { Finding, Platform, PlatformServices } from "../common/platform.js";
import { routeUrl } from "../common/routes.js";
import { decimalsMismatch, nameOnChain } from "./chain.js";
import { createFacilitator, type Facilitator } from "./facilitator.js";
import type { X402Settings } from "./platform.js";
import { paymentRoute } from "./route.js";
import { createSettlement } from "./settlement.js";
import { readTerms } from "./terms.js";

/**
 * The checkout for `platform: x402`, which takes payment in a stablecoin. A Worker has it only if
 * its entry passes it in. On Node it is loaded when the configuration names it. It needs the
 * optional package `@x402/core`.
 *
 * @example
 * ```ts
 * import { agentOffers } from "agent-offers/worker";
 * import { x402Platform } from "agent-offers/x402";
 *
 * const { worker, AgentOffersStore } = agentOffers({
 *   config: {
 *     store: { name: "Trailhead", url: "https://shop.example", currency: "USD" },
 *     checkout: [
 *       {
 *         platform: "x402",
 *         network: "eip155:8453",
 *         pay_to: "0x1111111111111111111111111111111111111111",
 *         facilitator_url: "https://facilitator.example",
 *         rpc_url: "https://node.example",
 *         goods: "all",
 *         no_tax_due: true,
 *       },
 *     ],
 *   },
 *   x402: x402Platform,
 * });
 *
 * export { AgentOffersStore };
 * export default worker;
 * ```
 */
export function x402Platform(settings: X402Settings, services: PlatformServices): Platform {
  const { config, secrets, fetch, log } = services;
  const { network } = settings;
  const terms = readTerms(settings, config.store);
  const facilitatorToken = headerSecret(secrets, "AGENT_OFFERS_X402_FACILITATOR_TOKEN");
  const facilitator = createFacilitator(settings.facilitator_url, facilitatorToken, log);
  const url = secrets.AGENT_OFFERS_X402_RPC_URL || settings.rpc_url;
  const chain = connectChain({ url, network, fetch });
  const settlement = createSettlement(settings, { terms, facilitator, chain }, services);
  const urlOf = (reference: string): string => routeUrl(config.store, "x402", `/${reference}`);

  return {
    checkout: {
      name: "x402",
      kinds: ["x402"],
      // There is no order but the gateway's own record, which has these for the shop to deliver.
      gifts: true,
      buyerReference: true,
      enforces: terms.covers,
      issue: ({ reference }) => ({ url: urlOf(reference) }),
      fetch: paymentRoute(settlement, terms, urlOf, services),
      reconcile: settlement.reconcile,
    },
    check: () =>
      Promise.all([
        finding("The x402 facilitator", () => checkFacilitator(facilitator, network)),
        finding("The x402 token", () => checkToken(chain, terms.token)),
      ]),
  };
}

async function finding(subject: string, check: () => Promise<Finding>): Promise<Finding> {
  const { level, message } = await check().catch(
    (error: unknown): Finding => ({
      level: "error",
      message: `cannot be checked: ${errorText(error)}`,
    }),
  );
  return { level, message: `${subject} ${message}.` };
}

async function checkFacilitator(facilitator: Facilitator, network: string): Promise<Finding> {
  return (await facilitator.supports(network))
    ? { level: "ok", message: `settles exact payments on ${network}` }
    : { level: "error", message: `does not offer version 2's exact scheme on ${network}` };
}

async function checkToken(chain: Chain, token: Token): Promise<Finding> {
  const mismatch = await decimalsMismatch(chain, token);
  if (mismatch) return { level: "error", message: mismatch };
  const name = await nameOnChain(chain, token);
  return name === token.name
    ? { level: "ok", message: `is ${name}, with ${token.decimals} decimals` }
    : { level: "warning", message: `calls itself ${JSON.stringify(name)}, not "${token.name}"` };
}
