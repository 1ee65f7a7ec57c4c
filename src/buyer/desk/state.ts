// All that a page knows of a purchase. An agent in the page can read it, so it holds no approval code.
import { describeMandate, type Mandate } from "../mandate/mandate.js";
import type { AuditEntry } from "../purchase/audit-trail.js";
import { mayChange } from "../purchase/orders.js";
import type { Purchase } from "../purchase/purchase.js";
import {
  type ApprovalView,
  approvalView,
  type Comparison,
  comparison,
  type OrderView,
  type OutcomeView,
  orderView,
  outcomeView,
  type StoreView,
  storeView,
} from "../purchase/view-models.js";

export interface PageState {
  /** Whether a store is expected to have news, so that the page should ask often. */
  readonly isUnsettled: boolean;
  /** A store may withdraw such an offer, so the page should ask from time to time. */
  readonly hasOpenOffer: boolean;
  /** The newest first. */
  readonly orders: OrderView[];
}

export interface DeskState extends PageState {
  readonly mandate?: Mandate;
  readonly mandateInWords?: Record<string, string>;
  readonly listed: number;
  /** Set where no store can be named but those that are listed. */
  readonly onlyListed?: boolean;
  readonly comparison: Comparison;
  readonly request?: ApprovalView;
  readonly outcome?: OutcomeView;
  readonly approved?: StoreView;
  readonly auditTrail: Omit<AuditEntry, "evidence">[];
  /** Where the person finds the approval code, if one is needed. */
  readonly codeHint?: string;
  readonly tools?: PageTool[];
}

export interface PageTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: object;
  readonly readOnly: boolean;
}

export function pageState({ orders, negotiations, context }: Purchase): PageState {
  const now = context.now();
  return {
    isUnsettled:
      [...negotiations.values()].some(({ isUnsettled }) => isUnsettled) ||
      orders.some((order) => mayChange(order, now)),
    hasOpenOffer: [...negotiations.values()].some(({ status }) => status === "open"),
    orders: orders.map((order) => orderView(order, now)).reverse(),
  };
}

export function deskState(purchase: Purchase): DeskState {
  const { mandate, approved } = purchase;
  return {
    ...pageState(purchase),
    mandate,
    mandateInWords: mandate && describeMandate(mandate),
    listed: purchase.listings.length,
    comparison: comparison(purchase),
    request: approvalView(purchase),
    outcome: outcomeView(purchase),
    approved: approved && storeView(purchase, purchase.negotiationWith(approved.store)),
    auditTrail: purchase.context.auditTrail.latest(100),
  };
}
