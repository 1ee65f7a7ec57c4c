import type { BuyerType } from "../../protocol/fields.js";
import type { Minor } from "../../protocol/money.js";
import type { DeclinedTerm, ReasonCode } from "../../protocol/problems.js";
import type { DeliveryWindow } from "../../protocol/requests.js";
import type { Delivery } from "../../protocol/responses.js";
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
  /** Whether one of the store's checkouts can deliver all the perks with these codes. */
  readonly deliverable: (perks: readonly string[]) => boolean;
}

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
}

/** Time to pay. */
export interface Credit {
  readonly code: string;
  readonly days: number;
  /** What it costs the store. Private. */
  readonly cost: Minor;
}

/** The store's side of one round. Lines are in the basket's order. */
export interface Ask {
  readonly lines: readonly { readonly listUnitPrice: Minor; readonly unitPrice: Minor }[];
  readonly perks: readonly GivenPerk[];
  readonly credit?: Credit;
  readonly reference?: string;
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
}
