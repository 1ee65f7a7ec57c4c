import type { PaymentRequirements } from "@x402/core/types";
import { z } from "zod";
import { rootCause } from "../../lib/errors.js";
import { isLoopback } from "../../lib/fetch-public.js";
import { jsonIn } from "../../lib/json.js";
import { readBoundedText } from "../../lib/read-body.js";
import type { Secrets } from "../../lib/secrets.js";
import { type Clock, SECOND } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { LIMITS } from "../../protocol/constants.js";
import { type Minor, moneyText, parseMoney } from "../../protocol/money.js";
import type { Handoff } from "../../protocol/responses.js";
import { tokenUnits } from "../../protocol/tokens.js";
import { openWallet, WALLET_TOKEN, type Wallet } from "./wallet.js";

const REQUEST_TIMEOUT_MS = 90 * SECOND;
/** How long the one signed payment is sent again while its result is unknown. */
const RETRY_FOR_MS = 120 * SECOND;
const RETRY_PAUSE_MS = 2 * SECOND;
/** Short, because a store can spend an authorisation while it is valid, even after refusing it. */
const MAX_VALID_SECONDS = 300;

interface ApprovedTotal {
  readonly total: Minor;
  readonly currency: string;
}

interface PayOptions {
  readonly handoff: Handoff;
  readonly approved: ApprovedTotal;
  readonly env: Secrets;
  readonly fetch: typeof fetch;
  readonly now: Clock;
}

type PayOutcome =
  | {
      readonly status: "paid";
      readonly transaction: string;
      readonly network: string;
      readonly payer: string;
    }
  /** `unknown`: a payment was signed and sent, and may have been taken. */
  | { readonly status: "refused" | "unknown"; readonly reason: string };

interface PayResponse {
  /** Zero if none came. */
  readonly status: number;
  readonly headers: Headers;
  readonly detail: string;
}

const Address = z.string().regex(/^0x[\da-fA-F]{40}$/);

/** A plain transfer. Anything else that a store asks for, such as an allowance, is never signed. */
const ExactTransfer = z.object({
  scheme: z.literal("exact"),
  network: z.templateLiteral(["eip155:", z.int()]),
  asset: Address,
  payTo: Address,
  amount: z.string().max(78),
  maxTimeoutSeconds: z
    .int()
    .positive()
    .transform((asked) => Math.min(asked, MAX_VALID_SECONDS)),
  extra: z.object({
    name: z.string().min(1),
    version: z.string().min(1),
    assetTransferMethod: z.literal("eip3009").optional(),
  }),
});

const Challenge = z.object({
  x402Version: z.literal(2),
  accepts: z.array(ExactTransfer.optional().catch(undefined)).max(50),
});

const Settlement = z.object({
  success: z.literal(true),
  transaction: z.string().regex(/^0x[\da-fA-F]{64}$/),
});
const ProblemDetail = z.object({ detail: z.string().max(1000) });

/** Pays an x402 handoff. It signs at most once, for exactly the approved total. */
export async function payOffer(options: PayOptions): Promise<PayOutcome> {
  const { handoff, approved, env, fetch, now } = options;
  const refused = (reason: string): PayOutcome => ({
    status: "refused",
    reason: `${reason} Nothing was signed.`,
  });
  const { kind, url } = handoff.handoff;
  if (kind !== "x402" || !url) return refused("This handoff cannot be paid by x402.");
  if (!isSecure(url)) return refused("The store's payment address is not an https URL.");
  if (!isApproved(handoff, approved)) return refused("The handoff is not for the approved total.");
  const wallet = await openWallet(env);
  if ("fault" in wallet) return refused(wallet.fault);

  const challenge = await get(fetch, url);
  if (challenge.status !== 402)
    return refused(`The store did not ask for payment. ${challenge.detail}`);
  const terms = chooseRequirements(
    challenge.headers.get("PAYMENT-REQUIRED") ?? "",
    approved,
    wallet,
  );
  if ("fault" in terms) return refused(terms.fault);
  const signature = await wallet.sign(terms).catch(() => undefined);
  if (!signature) return refused("The store's payment terms are not valid.");

  const validity = `What was signed can be spent for ${terms.maxTimeoutSeconds} seconds from signing.`;
  const giveUpAt = now() + RETRY_FOR_MS;
  // Once an answer is lost, a refusal may only mean that the first attempt was already paid.
  let answerLost = false;
  for (;;) {
    const answer = await get(fetch, url, { "PAYMENT-SIGNATURE": signature });
    const transaction = transactionIn(answer, wallet);
    if (transaction) {
      return { status: "paid", transaction, network: terms.network, payer: wallet.address };
    }
    const { status, headers, detail } = answer;
    const lost = status === 0 || status >= 500;
    const undecided = lost || headers.has("Retry-After");
    if (!undecided && status >= 400 && !answerLost) {
      return { status: "refused", reason: `The store refused the payment. ${detail} ${validity}` };
    }
    if (!undecided || now() >= giveUpAt) {
      const reason = `The store has not confirmed the payment. ${detail} Do not pay again before you have checked the wallet ${wallet.address}. ${validity}`;
      return { status: "unknown", reason };
    }
    answerLost ||= lost && !headers.has("Retry-After");
    await sleep(RETRY_PAUSE_MS);
  }
}

/** Over plain http, anyone on the way could put in their own address as the payee. */
function isSecure(url: string): boolean {
  if (!URL.canParse(url)) return false;
  const parsed = new URL(url);
  const local = parsed.protocol === "http:" && isLoopback(parsed);
  return local || parsed.protocol === "https:";
}

function isApproved({ total, currency }: Handoff, approved: ApprovedTotal): boolean {
  if (currency !== approved.currency) return false;
  const parsed = parseMoney(total, currency);
  return "amount" in parsed && parsed.amount === approved.total;
}

async function get(
  send: typeof fetch,
  url: string,
  headers: HeadersInit = {},
): Promise<PayResponse> {
  try {
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const response = await send(url, { headers, signal, redirect: "manual" });
    const text = await readBoundedText(response.body, LIMITS.messageBytes).catch(() => "");
    const body = jsonIn(text ?? "");
    const detail = ProblemDetail.safeParse(body).data?.detail ?? `It answered ${response.status}.`;
    return { status: response.status, headers: response.headers, detail };
  } catch (error) {
    const detail = `It could not be reached (${rootCause(error)}).`;
    return { status: 0, headers: new Headers(), detail };
  }
}

function transactionIn({ headers }: PayResponse, { http }: Wallet): string | undefined {
  try {
    const header = headers.get("PAYMENT-RESPONSE") ?? "";
    return Settlement.parse(http.decodePaymentResponseHeader(header)).transaction;
  } catch {
    return undefined;
  }
}

/** Of the ways to pay in a PAYMENT-REQUIRED header, the one that is exactly what was approved. */
function chooseRequirements(
  header: string,
  approved: ApprovedTotal,
  wallet: Wallet,
): PaymentRequirements | { fault: string } {
  let fault = "The store offers no plain token transfer under x402 version 2.";
  for (const terms of plainTransfersIn(header, wallet)) {
    const token = wallet.token(terms.network, terms.asset);
    if (token?.currency !== approved.currency) {
      fault = `The store asks for the token ${terms.asset} on ${terms.network}, which this wallet does not know as ${approved.currency}. If it is, name it in ${WALLET_TOKEN}.`;
      continue;
    }
    const amount = tokenUnits(approved.total, token);
    if (terms.amount === amount) return terms;
    const total = moneyText(approved.total, approved.currency);
    fault = `The store asks for ${terms.amount} units of the token, but the approved ${total} is ${amount}.`;
  }
  return { fault };
}

function plainTransfersIn(header: string, { http }: Wallet): PaymentRequirements[] {
  try {
    const { accepts } = Challenge.parse(http.decodePaymentRequiredHeader(header));
    return accepts.filter((terms) => terms !== undefined);
  } catch {
    return [];
  }
}
