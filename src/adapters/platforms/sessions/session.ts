import type { HandoffKind } from "../../../protocol/fields.js";
import type { Minor } from "../../../protocol/money.js";

export interface Item {
  readonly id: string;
  readonly quantity: number;
}

export interface SessionRequest {
  /** The same key and request always give the same session. */
  readonly idempotencyKey: string;
  readonly offerId: string;
  readonly currency: string;
  readonly items: readonly Item[];
  readonly code: string;
}

export interface Total {
  readonly type: string;
  readonly amount: Minor;
}

export interface Cart {
  readonly currency: string;
  /** `amount` is the line before any discount, if the shop says. */
  readonly lines: readonly (Item & { readonly amount?: Minor })[];
  readonly totals: readonly Total[];
  /** The sum of the discounts that the shop lists as applied. */
  readonly applied: Minor;
}

/** A checkout session, in the terms that ACP and UCP share. */
export interface Session {
  readonly id: string;
  readonly status: string;
  /** Throws if it cannot be read. Such a session can still be cancelled. */
  cart(): Cart;
  readonly appliedCodes: readonly string[];
  /** The shop's codes for what it objects to, such as `discount_code_invalid`. */
  readonly objections: readonly string[];
  readonly url?: string;
  readonly orderId?: string;
}

/** A shop's session API, at the endpoint and version that its discovery document names. */
export interface SessionApi {
  readonly version: string;
  readonly endpoint: string;
  readonly transport: string;
  create(request: SessionRequest, signal: AbortSignal): Promise<Session>;
  read(id: string, signal: AbortSignal): Promise<Session>;
  cancel(id: string, signal: AbortSignal): Promise<Session>;
}

export interface SessionProtocol {
  readonly name: string;
  readonly kind: HandoffKind;
  /** Oldest first. Earlier versions cannot carry the offer. Later ones are tried. */
  readonly versions: readonly [string, ...string[]];
  discover(signal: AbortSignal): Promise<SessionApi>;
}

/** The newest known version among those offered, or failing that the first that is not too old. */
export function chooseVersion(known: SessionProtocol["versions"], offered: string[]): string {
  const chosen =
    known.findLast((version) => offered.includes(version)) ??
    offered.toSorted().find((version) => version > known[0]);
  if (chosen) return chosen;
  throw new Error(`The shop speaks ${offered.join(", ")}, and offers need ${known[0]} or later.`);
}

/** `in_progress` comes between `ready_for_payment` and `completed` in ACP. */
export function isBeingPaid({ status }: Session): boolean {
  return status === "complete_in_progress" || status === "in_progress";
}

export function carriesCode(session: Session, code: string): boolean {
  return session.appliedCodes.some((applied) => applied.toUpperCase() === code.toUpperCase());
}
