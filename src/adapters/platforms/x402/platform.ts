import { publicUrl } from "../../../config/store.js";
import type { LocalCheckout } from "../../../core/negotiation/checkout.js";
import { createRpc } from "../../../lib/evm/rpc.js";
import { headerSecret } from "../../../lib/secrets.js";
import { PATHS } from "../../../protocol/constants.js";
import type { Platform, PlatformContext } from "../common/platform.js";
import { checkTill } from "./check.js";
import { createFacilitator } from "./facilitator.js";
import { paymentRoute } from "./route.js";
import type { X402Settings } from "./settings.js";
import { reconcile, type Till } from "./settlement.js";
import { readTerms } from "./terms.js";

/** The `platform: x402` checkout. Throws a SetupError if the settings do not fit the store. */
export function x402Platform(settings: X402Settings, context: PlatformContext): Platform {
  const { config, secrets, fetch, now, log } = context;
  const { network, confirmations } = settings;
  const till: Till = {
    network,
    confirmations,
    terms: readTerms(settings, config.store),
    facilitator: createFacilitator(
      settings.facilitator_url,
      headerSecret(secrets, "AGENT_OFFERS_X402_FACILITATOR_TOKEN"),
      log,
    ),
    rpc: createRpc({ url: secrets.AGENT_OFFERS_X402_RPC_URL || settings.rpc_url, network, fetch }),
    now,
    log,
  };
  const urlOf = (reference: string): string =>
    `${publicUrl(config.store)}${PATHS.checkout}/x402/${reference}`;

  const checkout: LocalCheckout = {
    name: "x402",
    kinds: ["x402"],
    enforces: till.terms.covers,
    issue: ({ reference }) => ({ url: urlOf(reference) }),
    fetch: paymentRoute(till, urlOf),
    reconcile: (intent, payment) => reconcile(till, intent, payment),
  };
  return { checkout, check: () => checkTill(till) };
}
