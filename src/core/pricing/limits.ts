import { type StoreConfig, TAX_RATE_SCALE } from "../../config/store.js";
import { isTaxKnown } from "../../config/tax.js";
import { secretNumbers } from "../../lib/crypto.js";
import { memoize } from "../../lib/memoize.js";
import type { Instant } from "../../lib/time.js";
import {
  type BasisPoints,
  discounted,
  type Minor,
  scaleDown,
  scaleUp,
  WHOLE,
} from "../../protocol/money.js";
import { listPrice, type Product } from "../catalog/catalog.js";
import { isFarFromRate, type ViewedProduct } from "../catalog/in-currency.js";
import { type HaggleLine, STANCES, withDepth } from "./haggle.js";
import { priceStep, stepUp } from "./price-step.js";
import type { LineSettings } from "./rules.js";
import { TACTICS } from "./tactics.js";
import type { Basket, PriceNote } from "./types.js";

// How low a product's price may go. Its hard floor comes from its floor and cost. Its limit is the
// highest of that, the deepest discount allowed and its minimum advertised price. Its reserve lies a
// secret gap above the first two, so that an agent that finds the lowest offer has not found the floor.

export const MILLION = 1_000_000;
const LEAST_DRAW = MILLION / 10;
const CACHED_PRODUCTS = 10_000;

export interface LimitSettings {
  readonly maxDiscount?: BasisPoints;
  readonly minMargin?: BasisPoints;
  /** The product's cost is no bound. */
  readonly belowCost?: boolean;
}

export interface Limits {
  readonly hardFloor?: Minor;
  /** Absent if nothing allows a discount. It may be above the list price. */
  readonly limit?: Minor;
  /** The bound that sets the limit. */
  readonly setBy?: "floor" | "min_margin" | "cost" | "max_discount" | "map";
}

/** The tax inside a price, in the unit of `store.tax_rate`. */
export function includedTax(store: StoreConfig): number {
  return store.prices_include_tax ? (store.tax_rate ?? 0) : 0;
}

/** The least price that leaves `margin` of its net amount after `cost`. */
export function priceToCover(cost: Minor, tax: number, margin: BasisPoints = 0): Minor {
  return scaleUp(cost, (TAX_RATE_SCALE + tax) * WHOLE, TAX_RATE_SCALE * (WHOLE - margin));
}

export function limitsOf(product: Product, settings: LimitSettings, tax: number): Limits {
  const { maxDiscount, minMargin, belowCost } = settings;
  // Exports write zero for a cost or floor that nobody has filled in.
  const { floor = 0, map = 0 } = product;
  const covered = product.cost && !belowCost ? priceToCover(product.cost, tax, minMargin) : 0;
  const hasMargin = covered > 0 && minMargin !== undefined;
  // A bare cost stops a discount that something else allows, but allows none itself.
  if (floor === 0 && !hasMargin && maxDiscount === undefined) return {};

  const hardFloor = Math.max(floor, covered);
  if (maxDiscount === undefined && looksMistyped(hardFloor, product)) return { hardFloor };
  const deepest = maxDiscount === undefined ? 0 : discounted(product.price, maxDiscount);
  if (map > Math.max(hardFloor, deepest))
    return { hardFloor: hardFloor || undefined, limit: map, setBy: "map" };
  const fromCost = hasMargin ? "min_margin" : "cost";
  return {
    hardFloor: hardFloor || undefined,
    limit: Math.max(hardFloor, deepest),
    setBy: deepest > hardFloor ? "max_discount" : floor >= covered ? "floor" : fromCost,
  };
}

/**
 * A floor or cost with a digit missing leaves at most a tenth of the price. The bound is a fifth, so
 * that it is still caught after the price has been cut.
 */
function looksMistyped(hardFloor: Minor, { price }: Product): boolean {
  return 5 * hardFloor <= price;
}

/** How far a product's reserve stays from its limits, in millionths. */
export interface Gaps {
  /** Of the hard floor, added to it: 0.55% to 5.5%. */
  readonly aboveFloor: number;
  /** Of `max_discount`, held back: a tenth on average, and at most a third. */
  readonly heldBack: number;
}

type GapSource = (sku: string) => Gaps;

/** Two numbers from 0.01 to 1, in millionths. Each is a product of two draws, so most are small. */
type Draws = readonly [floor: number, discount: number];

/**
 * The store's part is added to the product's. Were it multiplied in, the spread of the reserves of
 * products that share a floor would show the store's part, and with it that floor.
 */
function gapsOf(store: Draws, product: Draws): Gaps {
  const blend = (index: 0 | 1): number => scaleDown(7 * store[index] + 3 * product[index], 1, 10);
  return {
    aboveFloor: MILLION / 200 + scaleDown(blend(0), 1, 20),
    heldBack: scaleDown(blend(1), 1, 3),
  };
}

const LEAST: Draws = [MILLION / 100, MILLION / 100];
const MOST: Draws = [MILLION, MILLION];

/** The smallest and largest gaps that any secret can give. */
export const NARROWEST_GAPS = gapsOf(LEAST, LEAST);
export const WIDEST_GAPS = gapsOf(MOST, MOST);

/**
 * Gaps depend on the secret and the SKU alone, so asking again, as another agent or on another day,
 * teaches nothing.
 */
export function secretGaps(secret: Uint8Array): GapSource {
  const numbersFor = secretNumbers(secret);
  const draw = (subject: string): Draws => {
    const numbers = numbersFor(`reserve/${subject}`);
    const at = (index: number): number => LEAST_DRAW + numbers(index, MILLION - LEAST_DRAW);
    return [scaleDown(at(0), at(1), MILLION), scaleDown(at(2), at(3), MILLION)];
  };
  const store = draw("store");
  return memoize(CACHED_PRODUCTS, (sku) => gapsOf(store, draw(`product/${sku}`)));
}

/**
 * The lowest price that haggling can reach, if there is any. The list price only caps it: a gap that
 * moved with the list price would give the floor away to one probe before a sale and one during it.
 */
function reserveOf(
  regular: Minor,
  { hardFloor = 0, limit, setBy }: Limits,
  maxDiscount: BasisPoints | undefined,
  gaps: Gaps,
): Minor {
  if (limit === undefined) return Number.POSITIVE_INFINITY;
  const overFloor = scaleUp(hardFloor, MILLION + gaps.aboveFloor, MILLION);
  const whole = WHOLE * MILLION;
  const overDiscount =
    maxDiscount === undefined
      ? 0
      : scaleUp(regular, whole - maxDiscount * (MILLION - gaps.heldBack), whole);
  // A brand's minimum advertised price is often known, so a gap above it would show the store's gaps.
  const overLimit = setBy === "map" ? limit : limit + 1;
  return Math.max(overLimit, overFloor, overDiscount);
}

interface Bounds {
  readonly limits: Limits;
  readonly reserve: Minor;
}

interface LineContext {
  readonly gaps: Gaps;
  readonly store: StoreConfig;
  readonly now: Instant;
}

/**
 * In another currency, the reserve is that of the store's own, converted, and not one made from the
 * converted floor. The roundings of that would narrow the floor down, and a low list price would
 * uncover a floor that `max_discount` hides at home.
 */
function boundsOf(product: ViewedProduct, settings: LimitSettings, context: LineContext): Bounds {
  const { gaps, store, now } = context;
  const tax = includedTax(store);
  const limits = limitsOf(product, settings, tax);
  const { origin } = product;
  if (!origin || limits.hardFloor === undefined)
    return { limits, reserve: reserveOf(product.price, limits, settings.maxDiscount, gaps) };

  const { home, convertPrice } = origin.currency;
  const atHome = boundsOf(origin.product, settings, { gaps, store: home, now });
  if (atHome.limits.limit === undefined)
    return { ...atHome, limits: { hardFloor: limits.hardFloor } };
  const step = priceStep(home, [origin.product.price, listPrice(origin.product, now)]);
  // The converted cost was rounded up, which lifts its hard floor by up to this much.
  const rounding = priceToCover(1, tax, settings.minMargin);
  const converted = convertPrice(scaleUp(atHome.reserve, 1, step) * step) + rounding + 1;
  const bare = limitsOf({ sku: product.sku, title: "", price: product.price }, settings, tax);
  const overDiscount =
    bare.limit === undefined ? 0 : reserveOf(product.price, bare, settings.maxDiscount, gaps);
  return {
    // Whether the floor looks mistyped was judged at home.
    limits: { ...atHome.limits, limit: Math.max(limits.hardFloor, product.map ?? 0), ...limits },
    reserve: Math.max(converted, overDiscount),
  };
}

/** A line with everything private that lies behind its price. Only `terms` goes on to haggling. */
export interface AssessedLine {
  readonly product: Product;
  readonly settings: LineSettings;
  /** Why it stays at list, whatever its limits would be and whatever a review says. */
  readonly barred?: "excluded" | "tax_unknown" | "far_from_rate";
  readonly limits: Limits;
  readonly terms: HaggleLine;
}

export function assessLine(
  { product, quantity }: Basket["lines"][number],
  settings: LineSettings,
  context: LineContext,
): AssessedLine {
  const { store, now } = context;
  const list = listPrice(product, now);
  // Without the tax inside the price, any discount might sell under cost.
  const isUncovered = !!product.cost && !isTaxKnown(store);
  const barred = settings.excluded
    ? "excluded"
    : isUncovered
      ? "tax_unknown"
      : isDoubted(product)
        ? "far_from_rate"
        : undefined;
  const { limits, reserve: exact } = barred
    ? { limits: {}, reserve: list }
    : boundsOf(product, settings, context);
  const step = priceStep(store, [product.price, list]);
  // The step rounds the reserve, and never the limit, so it shows nothing that the reserve does not.
  const reserve = stepUp(exact, step, list);
  const opening =
    settings.openingDiscount === undefined
      ? undefined
      : stepUp(Math.max(reserve, discounted(product.price, settings.openingDiscount)), step, list);
  const tactic = settings.draw && TACTICS[settings.draw.tactic];
  const stance = STANCES[tactic?.stance ?? settings.stance];
  const whole = { quantity, step, list, reserve, opening, stance };
  const terms = tactic ? withDepth(whole, tactic.depth) : whole;
  return { product, settings, barred, limits, terms };
}

function isDoubted({ origin }: ViewedProduct): boolean {
  return !!origin && isFarFromRate(origin.product, origin.currency);
}

/** The limit, capped at today's list price. */
export function limitToday({ limits, terms }: AssessedLine): Minor {
  return Math.min(terms.list, limits.limit ?? terms.list);
}

export function noteOf(line: AssessedLine): PriceNote {
  return {
    sku: line.product.sku,
    rule: line.settings.rule,
    limit: limitToday(line),
    reserve: line.terms.reserve,
    hardFloor: line.limits.hardFloor ?? (line.product.floor || undefined),
    cost: line.product.cost || undefined,
    belowCost: line.settings.belowCost || undefined,
    draw: line.settings.draw,
  };
}
