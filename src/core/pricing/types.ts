import type { BuyerType } from "../../protocol/fields.js";
import type { Minor } from "../../protocol/money.js";
import type { DeclinedTerm, ReasonCode } from "../../protocol/problems.js";
import type { DeliveryWindow } from "../../protocol/requests.js";
import type { Delivery, TermName } from "../../protocol/responses.js";
import type { Product } from "../catalog/catalog.js";
import type { Draw } from "./tactics.js";

/** What is asked for, and by whom. Its list total fits a safe integer. */
export interface Basket {
  readonly lines: readonly {
    readonly product: Product;
    readonly quantity: number;
    readonly draw?: Draw;
  }[];
  readonly buyerType: BuyerType;
  readonly market?: string;
  /** The agent's identity, given only if its signature is bound. */
  readonly agent?: string;
  readonly reputation?: number;
  readonly deliveryWindow?: DeliveryWindow;
  readonly asked?: Asked;
  /** The products that the policy's perks name. */
  readonly gifts?: readonly Product[];
  /** Whether one of the store's checkouts can deliver all of these with the goods. */
  readonly deliverable: (extras: Extras) => boolean;
}

/** The extras that the buyer has asked for, whether or not it was given them. */
export interface Asked {
  /** Absent while the choice is the store's. */
  readonly perks?: readonly string[];
  readonly paymentTerms?: string;
  readonly reference?: string;
  /** A counter-offer has set the delivery window, which makes it a condition of the bids. */
  readonly hasMovedWindow?: boolean;
}

/** The terms in which a counter-offer differs from the standing offer. */
export type TermChanges = Readonly<Partial<Record<TermName, boolean>>>;

/** All of a perk that may leave the gateway. */
export interface PerkOption {
  readonly code: string;
  readonly description: string;
  readonly maxValue?: Minor;
  /** The product of which it is one unit. */
  readonly gift?: Pick<Product, "sku" | "title" | "platformId"> & { readonly listUnitPrice: Minor };
}

export interface GivenPerk extends PerkOption {
  /** What it costs the store. Private. */
  readonly cost: Minor;
  /** The buyer asked for it. Otherwise the store gave it in place of a price cut. */
  readonly isAsked?: true;
}

/** Time to pay. */
export interface Credit {
  readonly code: string;
  readonly days: number;
  /** What it costs the store. Private. */
  readonly cost: Minor;
}

/** What an offer holds beside its goods, prices and dates. */
export interface Extras {
  readonly perks: readonly GivenPerk[];
  readonly credit?: Credit;
  readonly reference?: string;
}

/** The store's side of one round. Lines are in the basket's order. */
export interface Ask extends Extras {
  readonly lines: readonly { readonly listUnitPrice: Minor; readonly unitPrice: Minor }[];
  readonly delivery?: Delivery;
  readonly reasons: readonly ReasonCode[];
  readonly declined?: readonly DeclinedTerm[];
  /** What the buyer may ask for. Absent if there is nothing. */
  readonly options?: { readonly perks: readonly PerkOption[]; readonly credit: readonly string[] };
}

/** Why a line has its price, for the merchant alone. Amounts are for one unit. */
export interface PriceNote {
  readonly sku: string;
  readonly rule?: string;
  readonly limit: Minor;
  readonly reserve: Minor;
  readonly hardFloor?: Minor;
  readonly cost?: Minor;
  /** Its rule lets it sell below that cost. */
  readonly belowCost?: true;
  /** Absent where the policy or a rule has a fixed stance, and the line is not in the control group. */
  readonly draw?: Draw;
}

export interface Quote {
  readonly ask: Ask;
  readonly notes: readonly PriceNote[];
  /** A counter-offer changed the terms, and nothing of the earlier prices is in these. */
  readonly isAfresh?: true;
  /** The payment terms that were asked for, if only the merchant can give them. */
  readonly creditToReview?: string;
}
