import type { PaymentRequirements } from "@x402/core/types";
import { errorText } from "../../../lib/errors.js";
import type { Log } from "../../../lib/log.js";
import { withoutSecrets } from "../../../lib/secrets.js";
import { SECOND } from "../../../lib/time.js";
import { forFacilitator, type Rejection, type SignedPayment } from "./authorization.js";
import { official } from "./official.js";

const TIMEOUT_MS = 30 * SECOND;

/**
 * The refusals that come before anything is sent to the chain. Any other may have moved money: a
 * simulation also fails when the payment is already in a block, which our node may not have yet.
 */
const NOTHING_SENT =
  /insufficient_(funds|balance)|signature|valid_(before|after)|_(recipient|value|network)_mismatch|^(invalid|unsupported)_(payload|scheme|network|payment_requirements)$/;

interface SettleResult {
  /** Set if the facilitator refused and sent nothing. */
  readonly rejection?: Rejection;
  /** What it sent, if it says. */
  readonly transaction?: string;
  readonly success: boolean;
}

/** The service that checks a signed payment and sends it to the chain. */
export interface Facilitator {
  /** Throws if the facilitator gives no verdict. */
  verify(payment: SignedPayment, required: PaymentRequirements): Promise<Rejection | undefined>;
  /** Never throws, because the transfer may have happened even if no answer came. */
  settle(payment: SignedPayment, required: PaymentRequirements): Promise<SettleResult>;
  supports(network: string): Promise<boolean>;
}

export function createFacilitator(url: string, token: string | undefined, log: Log): Facilitator {
  const headers: Record<string, string> = token ? { Authorization: `Bearer ${token}` } : {};
  const client = new official.HTTPFacilitatorClient({
    url,
    timeoutMs: TIMEOUT_MS,
    createAuthHeaders: async () => ({ verify: headers, settle: headers, supported: headers }),
  });

  /** The client's errors quote the facilitator's answer, which may quote the token. */
  function fail(error: unknown): never {
    throw new Error(withoutSecrets(errorText(error), [token]));
  }

  return {
    async verify(payment, required) {
      const { isValid, invalidReason } = await client
        .verify(forFacilitator(payment, required), required)
        .catch((error: unknown) => ({ isValid: false, ...(refusalIn(error) ?? fail(error)) }));
      return isValid ? undefined : rejection(invalidReason);
    },
    async settle(payment, required) {
      try {
        const { success, errorReason, transaction } = await client
          .settle(forFacilitator(payment, required), required)
          .catch((error: unknown) => ({ success: false, ...(refusalIn(error) ?? fail(error)) }));
        if (!success) log("warn", "x402_not_settled", { cause: errorReason, transaction });
        if (transaction && /^0x[\da-f]{64}$/i.test(transaction)) return { success, transaction };
        const refused = !success && NOTHING_SENT.test(errorReason ?? "");
        return { success, rejection: refused ? rejection(errorReason) : undefined };
      } catch (error) {
        log("warn", "x402_not_settled", { cause: errorText(error) });
        return { success: false };
      }
    },
    async supports(network) {
      const { kinds } = await client.getSupported().catch(fail);
      return kinds.some(
        (kind) => kind.x402Version === 2 && kind.scheme === "exact" && kind.network === network,
      );
    },
  };
}

interface RefusalBody {
  readonly invalidReason?: string;
  readonly errorReason?: string;
  readonly transaction?: string;
}

/** Some facilitators refuse with a 4xx status, which the official client throws. */
function refusalIn(error: unknown): RefusalBody | undefined {
  const { statusCode, invalidReason, errorReason, transaction } = error as RefusalBody & {
    statusCode?: number;
  };
  if (statusCode === undefined || statusCode >= 500) return undefined;
  return { invalidReason, errorReason, transaction };
}

/** Only a code is passed on: a facilitator's own message can quote its node's URL. */
function rejection(code = ""): Rejection {
  const reason = /^\w{1,100}$/.test(code) ? code : "invalid_payment";
  const hint = /insufficient|simulation_failed/.test(reason)
    ? " Check the wallet's balance, and that the authorisation is unused."
    : "";
  return { reason, detail: `The payment was refused (${reason}).${hint}` };
}
