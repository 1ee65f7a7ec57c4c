import { z } from "zod";
import { toolsOf } from "../call-tool.js";
import { describeMandate, type Mandate } from "../mandate.js";
import type { Purchase } from "../purchase.js";
import type { Entry } from "../trail.js";
import {
  type Comparison,
  comparison,
  type OrderView,
  orderView,
  type RequestView,
  requestView,
  type StoreView,
  storeView,
} from "../views.js";

export interface PageTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: object;
  readonly readOnly: boolean;
}

/** All that the page knows. An agent that drives the page can read it, so it holds no code. */
export interface DeskState {
  readonly mandate?: Mandate;
  readonly mandateInWords?: Record<string, string>;
  readonly listed: number;
  readonly comparison: Comparison;
  readonly request?: RequestView;
  /** Where the person finds the code. */
  readonly codeHint: string;
  readonly approved?: StoreView;
  readonly orders: OrderView[];
  readonly trail: Omit<Entry, "evidence">[];
  readonly tools: PageTool[];
}

export function deskState(purchase: Purchase, codeHint: string): DeskState {
  const { mandate, approved } = purchase;
  return {
    mandate,
    mandateInWords: mandate && describeMandate(mandate),
    listed: purchase.listings.length,
    comparison: comparison(purchase),
    request: requestView(purchase),
    codeHint,
    approved: approved && storeView(purchase, purchase.with(approved.store)),
    orders: purchase.orders.map(orderView),
    trail: purchase.around.trail.latest(100),
    tools: toolsOf(purchase).map(({ name, description, input, readOnly = false }) => ({
      name,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input" }),
      readOnly,
    })),
  };
}
