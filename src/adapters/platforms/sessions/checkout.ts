import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type {
  Checkout,
  Created,
  Intent,
  PlatformCheckout,
  Revocation,
} from "../../../core/negotiation/checkout.js";
import { discrepancy, orderLinesOf } from "../../../core/negotiation/deal.js";
import { type Clock, forwardOnly, HOUR, type Instant, MINUTE } from "../../../lib/time.js";
import type { CodeCheckout } from "../common/platform.js";
import { ShopRefusal, unlessGone } from "./http.js";
import {
  type Cart,
  carriesCode,
  goodsOf,
  type Item,
  isBeingPaid,
  type Session,
  type SessionApi,
  type SessionProtocol,
  type SessionRequest,
} from "./session.js";

const DISCOVERY_TTL_MS = 5 * MINUTE;

/**
 * How long after expiry a session whose id never arrived is still looked for. Giving up is safe,
 * since no buyer has seen it, and otherwise an unreachable shop would leave a job for every Accept.
 */
const LOST_SESSION_SEARCH_MS = HOUR;

/** Runs some work against the shop's API, after reading its discovery document if need be. */
export type WithApi = <T>(signal: AbortSignal, work: (api: SessionApi) => Promise<T>) => Promise<T>;

type Paid = { paidOrderId: string } | undefined;

interface Memo {
  readonly session: string;
  /** The memo of the platform that made the code. */
  readonly code?: string;
}

/** Hands a deal over as a checkout session that carries a code made by `codes`. */
export function sessionCheckout(
  protocol: SessionProtocol,
  withApi: WithApi,
  codes: CodeCheckout,
  now: Clock,
): PlatformCheckout {
  return {
    name: protocol.name,
    kinds: [protocol.kind],
    perks: codes.perks,
    gifts: codes.gifts,
    // Time to pay is left out: neither protocol can set it on a new session, or show it.
    buyerReference: codes.buyerReference,
    redeemsCode: codes.redeemsCode,
    enforces: (deal) => codes.enforces?.(deal, "discount_code") ?? true,

    create: (intent, signal) =>
      withApi(signal, async (api) => {
        const made = await makeCode(codes, { ...intent, kind: "discount_code" }, signal);
        const request = sessionRequest(intent, made.handoff.items);
        const session = await api.create(request, signal);
        const { cart, goods } = await inspect(api, session, intent, signal);
        const lines = orderLinesOf(intent);
        const skus = new Map(request.items.map(({ id }, index) => [id, lines[index]?.sku]));
        const memo: Memo = { session: session.id, code: made.memo };
        return {
          handoff: {
            session_id: session.id,
            url: session.url ?? made.handoff.url,
            code: intent.code,
            items: [...request.items],
          },
          readBack: {
            currency: cart.currency,
            tax: goods.tax ?? intent.tax,
            total: goods.total,
            lines: cart.lines.map(({ id, quantity }) => ({ sku: skus.get(id) ?? "", quantity })),
            // It travels with the code, whose redemption gives it to the shop.
            buyerReference: intent.buyerReference,
          },
          memo: JSON.stringify(memo),
        };
      }),

    async revoke(revocation, signal) {
      const memo: Memo | undefined = revocation.memo ? JSON.parse(revocation.memo) : undefined;
      const code: Revocation = { ...revocation, kind: "discount_code", memo: memo?.code };
      const closeSession = async (api: SessionApi): Promise<Paid> => {
        const id = memo?.session ?? (await findLostSession(api, codes, revocation, signal));
        return id === undefined ? undefined : close(api, id, revocation, signal);
      };
      const isGivenUp = !memo && now() > revocation.expiresAt + LOST_SESSION_SEARCH_MS;
      // Both are always tried, so that an outage of one platform leaves nothing usable on the other.
      const outcomes = await Promise.allSettled([
        "revoke" in codes ? codes.revoke(code, signal) : undefined,
        isGivenUp ? undefined : withApi(signal, closeSession),
      ]);
      const paid = outcomes.find((outcome) => outcome.status === "fulfilled" && outcome.value);
      const outcome = paid ?? outcomes.find(({ status }) => status === "rejected");
      if (outcome?.status === "rejected") throw outcome.reason;
      return outcome?.value;
    },
  };
}

export function cachedDiscovery(protocol: SessionProtocol, clock: Clock): WithApi {
  const now = forwardOnly(clock);
  // A value and not a promise, because Workers cannot share a pending fetch between requests.
  let cached: { api: SessionApi; until: Instant } | undefined;
  return async (signal, work) => {
    if (!cached || cached.until <= now()) {
      cached = { api: await protocol.discover(signal), until: now() + DISCOVERY_TTL_MS };
    }
    try {
      return await work(cached.api);
    } catch (error) {
      // The shop may have moved, or changed its version.
      if (!(error instanceof ShopRefusal && error.status === 429)) cached = undefined;
      throw error;
    }
  };
}

async function makeCode(
  codes: Checkout,
  intent: Intent,
  signal: AbortSignal,
): Promise<Omit<Created, "readBack">> {
  if ("issue" in codes) return { handoff: codes.issue(intent) };
  const made = await codes.create(intent, signal);
  // The buyer also gets the code, and can use it without the session, so it is checked by itself.
  const difference = discrepancy(intent, made.readBack);
  if (difference) throw new Error(`The session's code is not the offer: ${difference}.`);
  return made;
}

function sessionRequest(intent: Intent, items: readonly Item[] | undefined): SessionRequest {
  const hex = bytesToHex(sha256(utf8ToBytes(intent.reference)));
  return {
    // UCP wants a UUID.
    idempotencyKey: hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5"),
    offerId: intent.offerId,
    buyerReference: intent.buyerReference,
    currency: intent.currency,
    code: intent.code,
    items:
      items ??
      orderLinesOf(intent).map(({ sku, platformId, quantity }) => ({
        id: platformId ?? sku,
        quantity,
      })),
  };
}

/** A session that fails is cancelled at once, while its id is at hand. The sweep tries again. */
async function inspect(
  api: SessionApi,
  session: Session,
  intent: Intent,
  signal: AbortSignal,
): Promise<{ cart: Cart; goods: ReturnType<typeof goodsOf> }> {
  try {
    assertUsable(session, intent);
    const cart = session.cart();
    return { cart, goods: goodsOf(cart) };
  } catch (error) {
    if (!isOver(session)) await api.cancel(session.id, signal).catch(() => {});
    throw error;
  }
}

function assertUsable(session: Session, intent: Intent): void {
  if (isOver(session)) throw new Error(`The new session is already ${session.status}.`);
  if (isForOffer(session, intent)) return;
  const reason = session.warnings.find((code) => code.startsWith("discount_"));
  throw new Error(`The shop did not apply the offer's code (${reason ?? "no reason given"}).`);
}

/** A refused code is only a warning in both protocols. A deal at list price needs no code. */
function isForOffer(session: Session, intent: Intent): boolean {
  const givesNothing = intent.total === intent.listTotal && intent.perks.length === 0;
  return givesNothing || carriesCode(session, intent.code);
}

function isOver({ status }: Session): boolean {
  return ["completed", "canceled", "expired"].includes(status);
}

async function close(
  api: SessionApi,
  id: string,
  revocation: Revocation,
  signal: AbortSignal,
): Promise<Paid> {
  let session = await unlessGone(api.read(id, signal));
  if (session && !isOver(session) && !isBeingPaid(session)) {
    session = await api.cancel(id, signal);
  }
  if (session && !isOver(session)) throw new Error("The session is still open, or being paid.");
  if (session?.status !== "completed" || !isForOffer(session, revocation)) return undefined;
  // A shop that holds the code at the redemption API has named the order already.
  return { paidOrderId: revocation.payment?.orderId ?? session.orderId ?? session.id };
}

/**
 * Neither protocol can search. Repeating the request gives the lost session, or a new one to
 * cancel.
 */
async function findLostSession(
  api: SessionApi,
  codes: CodeCheckout,
  intent: Intent,
  signal: AbortSignal,
): Promise<string | undefined> {
  const request = sessionRequest(intent, await codes.itemsOf?.(intent, signal));
  try {
    return (await api.create(request, signal)).id;
  } catch (error) {
    if (error instanceof ShopRefusal && isFinal(error)) return undefined;
    throw error;
  }
}

function isFinal({ status, code }: ShopRefusal): boolean {
  return status === 409 ? code !== "idempotency_in_flight" : [400, 404, 422].includes(status);
}
