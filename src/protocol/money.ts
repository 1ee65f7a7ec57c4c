/** An amount in a currency's minor units. Always a safe integer. */
export type Minor = number;

/** A hundredth of a percent. */
export type BasisPoints = number;

export const WHOLE: BasisPoints = 10_000;

// From ISO 4217. `Intl` follows local habit instead, and differs between runtimes.
const CODES_BY_DECIMALS: Record<number, string> = {
  0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF",
  2: `AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BRL BSD BTN BWP BYN BZD CAD
      CDF CHF CNY COP CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD
      HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD
      MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON
      RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD
      TZS UAH USD UYU UZS VED VES WST XCD XCG YER ZAR ZMW ZWG`,
  3: "BHD IQD JOD KWD LYD OMR TND",
};

const DECIMALS = new Map(
  Object.entries(CODES_BY_DECIMALS).flatMap(([decimals, codes]) =>
    codes.split(/\s+/).map((code) => [code, Number(decimals)] as const),
  ),
);

export function isCurrency(code: string): boolean {
  return DECIMALS.has(code);
}

export function decimalsOf(currency: string): number {
  const decimals = DECIMALS.get(currency);
  if (decimals === undefined) throw new TypeError(`${currency} is not an ISO 4217 currency`);
  return decimals;
}

export const DECIMAL_PATTERN = /^(\d{1,20})(?:\.(\d{1,20}))?$/;

export type ParsedMoney = { readonly amount: Minor } | { readonly fault: string };

/** Reads major units exactly, without passing through floating point. */
export function parseMoney(value: string | number, currency: string): ParsedMoney {
  const decimals = decimalsOf(currency);
  const [, whole, fraction = ""] = DECIMAL_PATTERN.exec(String(value)) ?? [];
  if (whole === undefined) {
    return {
      fault: `must be a plain decimal such as "${formatMoney(649 * 10 ** decimals, currency)}"`,
    };
  }
  if (fraction.length > decimals) {
    return { fault: `has more decimals than ${currency}, which has ${decimals}` };
  }
  const amount = Number(whole + fraction.padEnd(decimals, "0"));
  return Number.isSafeInteger(amount) ? { amount } : { fault: "is too large" };
}

/**
 * As `parseMoney`, but trailing zeros are no fault: programs pad 2980 yen to "2980.00". Not for what a
 * merchant types, where "1.000" may mean a thousand.
 */
export function parsePaddedMoney(value: string | number, currency: string): ParsedMoney {
  return parseMoney(shortestDecimal(value), currency);
}

/** One spelling for "590.00", "0590" and 590, so that they make one message. */
export function shortestDecimal(value: string | number): string {
  const [, whole, fraction = ""] = DECIMAL_PATTERN.exec(String(value)) ?? [];
  if (whole === undefined) return String(value);
  return `${BigInt(whole)}.${fraction}`.replace(/\.?0*$/, "");
}

export function formatMoney(amount: Minor, currency: string): string {
  if (!Number.isSafeInteger(amount)) throw new TypeError(`${amount} is not a whole amount`);
  if (amount < 0) return `-${formatMoney(-amount, currency)}`;
  const decimals = decimalsOf(currency);
  if (decimals === 0) return String(amount);
  const digits = String(amount).padStart(decimals + 1, "0");
  return `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

/** For a sentence, such as `590.00 USD`. */
export function moneyText(amount: Minor, currency: string): string {
  return `${formatMoney(amount, currency)} ${currency}`;
}

export function sum<T>(items: readonly T[], amountOf: (item: T, index: number) => number): number {
  return items.reduce((total, item, index) => total + amountOf(item, index), 0);
}

/** amount x numerator / denominator, rounded down. Exact for whole numbers that are not negative. */
export function scaleDown(amount: number, numerator: number, denominator: number): number {
  const product = amount * numerator;
  if (Number.isSafeInteger(product)) return (product - (product % denominator)) / denominator;
  return Number((BigInt(amount) * BigInt(numerator)) / BigInt(denominator));
}

/** As `scaleDown`, rounded up. A result past 2^53 is inexact, but still above every price. */
export function scaleUp(amount: number, numerator: number, denominator: number): number {
  const product = amount * numerator;
  if (Number.isSafeInteger(product)) {
    return scaleDown(amount, numerator, denominator) + (product % denominator > 0 ? 1 : 0);
  }
  const divisor = BigInt(denominator);
  return Number((BigInt(amount) * BigInt(numerator) + divisor - 1n) / divisor);
}

/** The price after a discount, rounded towards the store. */
export function discounted(price: Minor, discount: BasisPoints): Minor {
  return scaleUp(price, WHOLE - discount, WHOLE);
}

/** Splits an amount in proportion to the weights, by largest remainder. */
export function prorate(amount: Minor, weights: readonly Minor[]): Minor[] {
  const whole = BigInt(
    Math.max(
      1,
      sum(weights, (weight) => weight),
    ),
  );
  const parts = weights.map((weight) => {
    const exact = BigInt(amount) * BigInt(weight);
    return { share: Number(exact / whole), remainder: Number(exact % whole) };
  });
  const left = amount - sum(parts, ({ share }) => share);
  for (const part of parts.toSorted((a, b) => b.remainder - a.remainder).slice(0, left))
    part.share += 1;
  return parts.map(({ share }) => share);
}
