import type { Exchange } from "../../config/store.js";
import type { Instant } from "../../lib/time.js";
import type { BuyerType, HandoffKind, TaxBasis } from "../../protocol/fields.js";
import { type Minor, sum } from "../../protocol/money.js";
import type { DeliveryWindow } from "../../protocol/requests.js";
import type { Disclosure, HandoffDetail } from "../../protocol/responses.js";
import type { PaidDeal } from "../orders/stored-order.js";
import type { Draw } from "../pricing/tactics.js";
import type { Ask, Asked } from "../pricing/types.js";
import type { Payment } from "./checkout.js";

export type State = "open" | "accepting" | "accepted" | "rejected" | "expired" | "redeemed";

export interface Item {
  readonly sku: string;
  readonly title: string;
  readonly quantity: number;
  readonly platformId?: string;
  /** The tactic of the day on which the negotiation began. It holds for every round. */
  readonly draw?: Draw;
}

export interface IssuedOffer {
  readonly ask: Ask;
  /** The bid that it answers. */
  readonly bid?: Minor;
  readonly inReplyTo?: string;
  readonly issuedAt: Instant;
  readonly expiresAt: Instant;
  readonly countersLeft: number;
  readonly handoffs: readonly HandoffKind[];
  readonly disclosure: Disclosure;
  /** The version of the policy that was in force. Absent in format 1. */
  readonly policyVersion?: number;
  /** Its terms differ from those of the round before, and nothing of the earlier prices is in it. */
  readonly isAfresh?: true;
  /** Only on the last round of a basket that was then changed: that basket. See `itemsAt`. */
  readonly items?: readonly Item[];
}

/** One try at making the handoff. */
export interface Attempt {
  readonly reference: string;
  readonly checkout: string;
  readonly kind: HandoffKind;
  readonly code: string;
  readonly redeemsCode: boolean;
  readonly expiresAt: Instant;
  /** Set if a platform is called. An attempt still unfinished by then is abandoned. */
  readonly leaseUntil?: Instant;
  /** Set once the attempt has succeeded. Only then may an agent see it. */
  readonly handoff?: HandoffDetail;
  readonly memo?: string;
}

export interface Review {
  /** The round whose bid waits. */
  readonly round: number;
  readonly until: Instant;
  /** The bid's signature covered its body, so rules that name the agent apply. */
  readonly isBound: boolean;
  /** The payment terms that an approval gives. */
  readonly paymentTerms?: string;
  readonly decision?: "approved" | "declined";
}

/**
 * An OfferRequest and all that followed from it. This is the unit that the ledger stores and
 * changes atomically, so its shape is a stored format.
 */
export interface Negotiation {
  readonly id: string;
  /** Counts changes, from 1. */
  readonly revision: number;
  /** As last recorded. The clock may have moved it on since: see `stateAt`. */
  readonly state: State;
  readonly agent: string;
  readonly currency: string;
  /** The rate when it began, if `currency` is not the store's own. */
  readonly exchange?: Exchange;
  readonly tax: TaxBasis;
  /** The tax inside its prices, in the unit of `store.tax_rate`, if they include any and it is known. */
  readonly taxRate?: number;
  readonly buyerType: BuyerType;
  readonly market?: string;
  readonly language?: string;
  /** These three are the standing ones. A counter-offer may change them. */
  readonly deliveryWindow?: DeliveryWindow;
  readonly asked?: Asked;
  readonly items: readonly Item[];
  /** One for each round. The last is the standing offer, and the rest are superseded. */
  readonly offers: readonly IssuedOffer[];
  readonly review?: Review;
  /** The first round that had a review, once the agent has countered since. */
  readonly firstReviewed?: number;
  readonly attempts: number;
  readonly attempt?: Attempt;
  /** Counts holds, so that each has an id of its own. `payment` belongs to the last. */
  readonly holds: number;
  readonly payment?: Payment;
  /** What the cart that holds the code charges for each line, where that is not what was offered. */
  readonly charged?: readonly Minor[];
  /** What was really paid, where the shop's order or a refund has shown it to differ from that. */
  readonly paid?: PaidDeal;
  /** The hold ran out. Its `payment` stays, because the money may still arrive. */
  readonly holdLapsed?: boolean;
  /** Its handoff was ended early, because the goods sold out or their price was corrected. */
  readonly unsellable?: boolean;
  /** When the merchant took it back. It is then `expired`, unless a checkout under way is paid. */
  readonly withdrawnAt?: Instant;
  /** How often the clock had been set back when the standing offer was made, if ever. */
  readonly setbacks?: number;
  /** The day whose discount budget it draws on, if the store has one. */
  readonly budgetDay?: string;
  /** Whose share of that budget it holds while unpaid. One that began in format 1 holds none. */
  readonly budgetShare?: "listed" | "unlisted";
  /** The agent's score when it began, if the store keeps scores. */
  readonly reputation?: number;
}

export function lastRound(negotiation: Negotiation): number {
  return negotiation.offers.length - 1;
}

export function offerAt(negotiation: Negotiation, round: number): IssuedOffer {
  const offer = negotiation.offers[round];
  if (!offer) throw new RangeError(`negotiation ${negotiation.id} has no round ${round}`);
  return offer;
}

export function standingOffer(negotiation: Negotiation): IssuedOffer {
  return offerAt(negotiation, lastRound(negotiation));
}

export function itemsAt({ offers, items }: Negotiation, round: number): readonly Item[] {
  return offers.find((offer, index) => index >= round && offer.items)?.items ?? items;
}

/** The round in which the standing terms were first priced. */
export function firstRoundOfTerms({ offers }: Negotiation): number {
  return Math.max(
    0,
    offers.findLastIndex(({ isAfresh }) => isAfresh),
  );
}

/** The bids on the standing terms. */
export function bidsOf(negotiation: Negotiation): Minor[] {
  return negotiation.offers.slice(firstRoundOfTerms(negotiation)).flatMap(({ bid }) => bid ?? []);
}

export function totalOf(items: readonly Item[], ask: Ask): Minor {
  return sum(ask.lines, ({ unitPrice }, index) => unitPrice * (items[index]?.quantity ?? 0));
}
