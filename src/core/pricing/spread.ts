import { type Minor, scaleDown, sum } from "../../protocol/money.js";
import { stepUp } from "./price-step.js";

/** A line whose unit price may be `high`, or a multiple of `step` from `low` up. */
export interface Span {
  readonly quantity: number;
  readonly step: Minor;
  readonly low: Minor;
  readonly high: Minor;
}

export function lowTotal(spans: readonly Span[]): Minor {
  return sum(spans, ({ quantity, low }) => quantity * low);
}

export function highTotal(spans: readonly Span[]): Minor {
  return sum(spans, ({ quantity, high }) => quantity * high);
}

interface Slot extends Span {
  price: Minor;
}

/** A total may fall short of its target by one part in this many, to give whole unit prices. */
const ROUNDING_PARTS = 1000;

/** By how many steps one unit price is moved in search of an exact total. */
const MAX_TRADE = 16;

/**
 * Unit prices that add up to `target`, each line giving up the same share of its span. Where whole
 * prices cannot hit it, the total is a little under, if that is within 0.1% and not below `least`,
 * and otherwise over. A step larger than the minor unit always rounds it over.
 */
export function spread(spans: readonly Span[], target: Minor, least: Minor = target): Minor[] {
  const room = highTotal(spans) - lowTotal(spans);
  const cut = Math.min(room, highTotal(spans) - target);
  if (cut <= 0) return spans.map(({ high }) => high);

  const slots: Slot[] = spans.map(({ quantity, step, low, high }) => {
    const price = stepUp(high - scaleDown(high - low, cut, room), step, high);
    return { quantity, step, low, high, price };
  });
  let excess = cut - sum(slots, ({ quantity, high, price }) => quantity * (high - price));
  const coarsestFirst = slots
    .filter(({ low, high }) => low < high)
    .sort((a, b) => b.quantity * b.step - a.quantity * a.step);
  for (const slot of coarsestFirst) {
    const wanted = Math.max(slot.low, slot.price - scaleDown(excess, 1, slot.quantity));
    const price = stepUp(wanted, slot.step, slot.price);
    excess -= (slot.price - price) * slot.quantity;
    slot.price = price;
  }
  const finest = coarsestFirst.findLast(({ price, low }) => price > low);
  if (excess > 0 && finest && !trade(coarsestFirst, finest, excess)) {
    const allowance = Math.min(scaleDown(target, 1, ROUNDING_PARTS), target - least);
    if (finest.step === 1 && finest.quantity - excess <= allowance) finest.price -= 1;
  }
  return slots.map(({ price }) => price);
}

/** Removes `excess` exactly by moving `finest` against one other line, if a small move does it. */
function trade(slots: readonly Slot[], finest: Slot, excess: Minor): boolean {
  const allows = ({ price, step, low, high }: Slot, move: number): boolean =>
    price + move >= low && price + move <= high && (price + move) % step === 0;
  for (let distance = 1; distance <= MAX_TRADE; distance++) {
    for (const other of slots) {
      for (const move of [distance * other.step, -distance * other.step]) {
        const rest = excess + move * other.quantity;
        if (other === finest || rest % finest.quantity !== 0) continue;
        if (!allows(other, move) || !allows(finest, -rest / finest.quantity)) continue;
        other.price += move;
        finest.price -= rest / finest.quantity;
        return true;
      }
    }
  }
  return false;
}
