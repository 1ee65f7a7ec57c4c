import type { Transport } from "../../buyer/client/transport.js";
import { createProofVerifier } from "../../buyer/client/verify.js";
import { agentIdentity, agentName } from "../../protocol/agent-url.js";
import type { Discovery, ListedProduct } from "../../protocol/discovery.js";
import type { Minor } from "../../protocol/money.js";
import type { Call } from "./exchange.js";
import type { Facts } from "./invariants.js";
import type { Options } from "./options.js";
import type { Identity } from "./suite.js";
import { listProducts, type Survey } from "./survey.js";
import { minorOf } from "./values.js";
import type { Visit } from "./visit.js";

/** What is known of the store, against which each of its answers is judged. */
export function gatherFacts(
  visit: Visit,
  transport: Transport,
  store: Discovery,
  currency: string,
  { shelf, secrets }: Survey,
  options: Options,
): Facts {
  const prices = new Map<string, Minor | undefined>();
  function learn(products: readonly ListedProduct[]): void {
    for (const { sku, list_price } of products) prices.set(sku, minorOf(list_price, currency));
  }
  learn(shelf);

  const verifierFor = (
    identity: Identity | undefined,
  ): ReturnType<typeof createProofVerifier> | undefined =>
    identity &&
    createProofVerifier(transport, store, agentName(agentIdentity(identity.agent) ?? ""));
  const verifiers: Partial<Record<Call["by"], ReturnType<typeof verifierFor>>> = {
    agent: verifierFor(options.agent),
    other_agent: verifierFor(options.otherAgent),
  };

  return {
    currency,
    secrets,
    offers: visit.offers,
    publicAmounts: new Set([...prices.values()].filter((price) => price !== undefined)),
    verifyProof: (offer, by) => verifiers[by]?.(offer),
    async listPrice(sku, stated) {
      if (prices.has(sku) && prices.get(sku) !== stated) learn(await listProducts(visit, sku));
      return prices.get(sku);
    },
  };
}
