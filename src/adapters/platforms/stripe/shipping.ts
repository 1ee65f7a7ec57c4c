// Where a deal may be shipped, and what the buyer pays for that.

import { otherCurrencies } from "../../../config/currencies.js";
import type { StoreConfig } from "../../../config/store.js";
import type { Deal } from "../../../core/negotiation/checkout.js";
import { SetupError } from "../../../lib/errors.js";
import { FREE_SHIPPING } from "../../../protocol/constants.js";
import { countryOf, isWithin } from "../../../protocol/labels.js";
import { type Minor, parseMoney } from "../../../protocol/money.js";
import { countriesIn, homesOf } from "../../../protocol/places.js";
import { isOnStep } from "./amounts.js";
import { MAX_RATES, type StripeSettings } from "./settings.js";

/** Stripe refuses a Session that lists one of these. */
const NO_ADDRESSES = "AS CC CU CX FM HM IR KP MH MP NF PW SY UM VI".split(" ");

export interface Rate {
  readonly name: string;
  readonly amount: Minor;
}

export interface Delivery {
  /** None if the goods need no address. */
  readonly countries: readonly string[];
  /** Undefined if the account's own rates apply. */
  readonly rates?: readonly Rate[];
}

export interface Shipping {
  /** Countries or the EU, as the merchant would write them. None if the goods need no address. */
  readonly places: readonly string[];
  /** The countries among them that no rate covers, or that Stripe takes no address in. */
  readonly unreached: readonly string[];
  /** Only where a known charge is waived. Elsewhere the perk would take the place of a real discount. */
  readonly perks: readonly string[];
  /** Undefined if the shop does not ship to the deal's market, or has no rate for it. */
  deliveryOf(deal: Pick<Deal, "currency" | "market" | "perks">): Delivery | undefined;
}

/** Throws a SetupError for a rate that Stripe could not charge. */
export function readShipping({ ship_to, shipping }: StripeSettings, store: StoreConfig): Shipping {
  if (ship_to === "none") {
    if (shipping?.length) throw new SetupError("Stripe's `shipping` cannot go with ship_to: none.");
    return {
      places: [],
      unreached: [],
      perks: [],
      deliveryOf: () => ({ countries: [], rates: [] }),
    };
  }
  const rates = (shipping ?? []).map(({ name, amount, to }) => ({
    name,
    amount: readAmount(name, amount, store.currency),
    to,
  }));
  const places = ship_to ?? [...new Set([...homeOf(store), ...rates.flatMap(({ to = [] }) => to)])];
  const holdsIn = ({ to }: (typeof rates)[number], country: string): boolean =>
    !to || to.some((area) => isWithin(country, area));
  const isReached = (country: string): boolean =>
    !NO_ADDRESSES.includes(country) &&
    (rates.length === 0 || rates.some((rate) => holdsIn(rate, country)));
  const listed = [...new Set(places.flatMap(countriesIn))];
  const served = listed.filter(isReached);
  const others = otherCurrencies(store);

  return {
    places,
    unreached: listed.filter((country) => !isReached(country)),
    perks: rates.some(({ amount }) => amount > 0) ? [FREE_SHIPPING] : [],
    deliveryOf({ currency, market: named, perks }) {
      const other = others.find((each) => each.store.currency === currency);
      const isServed = (area: string): boolean => served.some((each) => isWithin(each, area));
      const market = named ?? (other && homesOf(currency).find(isServed));
      // A price that was set for one market must not be shipped to another.
      const wanted = served.filter((each) => !market || isWithin(each, countryOf(market)));
      const [first] = wanted;
      if (!first) return undefined;
      // Stripe shows every rate whatever the address, so each must hold in all the countries.
      // If none does, the first country's rates apply, and the goods go only where those hold.
      const shared = rates.filter((rate) => wanted.every((each) => holdsIn(rate, each)));
      const held = shared.length > 0 ? shared : rates.filter((rate) => holdsIn(rate, first));
      const countries = wanted.filter((each) => held.every((rate) => holdsIn(rate, each)));
      if (!shipping) return { countries };
      const waived = perks.find(({ code }) => code === FREE_SHIPPING)?.maxValue ?? 0;
      const charged = held.map(({ name, amount }) => ({
        name,
        amount: Math.max(0, (other?.convertDown(amount) ?? amount) - waived),
      }));
      return { countries, rates: charged.slice(0, MAX_RATES) };
    },
  };
}

/** Unless the merchant says otherwise, nothing is shipped beyond the store's own markets. */
function homeOf({ markets, market, currency }: StoreConfig): string[] {
  return (markets ?? (market ? [market] : homesOf(currency).slice(0, 1))).map(countryOf);
}

function readAmount(name: string, written: string, currency: string): Minor {
  const parsed = parseMoney(written, currency);
  if ("amount" in parsed && isOnStep(parsed.amount, currency)) return parsed.amount;
  const fault = "fault" in parsed ? parsed.fault : `is finer than Stripe charges in ${currency}`;
  throw new SetupError(`The amount of Stripe's shipping rate ${JSON.stringify(name)} ${fault}.`);
}
