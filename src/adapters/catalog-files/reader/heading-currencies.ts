// Finds the currency that a column's heading, or a sheet's title, says that its amounts are in.

import { isSign } from "../../../protocol/written-amounts.js";

const SIGNED_HEADINGS = [
  /^(.{2,60}?)\s*[([](?:in )?([^()[\]]{1,8})[)\]]$/iu,
  /^(.{2,60}?)(?: in)?(?:[\s_([/,]+|(?=\p{Sc}))([^\s_()[\]/]{1,4}\/?)[)\]]?$/iu,
];

/** Codes that can only be currencies. Others, such as ALL and TOP, are also words. */
const PLAIN_CODE = /\b(?:EUR|USD|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK)\b/g;

/** Splits a heading such as "Price (EUR)", "price_eur" or "Price in €". */
export function currencyInHeading(
  heading: string,
  currency: string | undefined,
): { name: string; sign: string } | undefined {
  for (const pattern of SIGNED_HEADINGS) {
    const [, name, sign = ""] = pattern.exec(heading.trim()) ?? [];
    if (name !== undefined && isSign(sign, currency)) return { name, sign };
  }
  return undefined;
}

/**
 * Finds a unit anywhere in a heading, as in "€ cost", "EUR landed" or "Floor %". Headings are
 * matched without punctuation, which would hide it. The % of "incl. 19% VAT" is not a unit.
 */
export function unitInHeading(heading: string, currency: string | undefined): string {
  const [lettered = "", sign] = /(?:\b[a-z]{1,3})?(\p{Sc})|(?<!\d ?)%/iu.exec(heading) ?? [];
  const unit = isSign(lettered, currency) ? lettered : (sign ?? lettered);
  return heading.match(PLAIN_CODE)?.[0] ?? unit;
}

/** Finds each "Prices in EUR", "Currency: EUR", "EUR price list" or "in cents" above a header. */
export function currenciesInTitle(title: string): string[] {
  const mentions = title.matchAll(
    /(?:\b(?:in|en|[Cc]urrency)\b[:\s]{1,5}|\()([A-Z]{3}\b|\p{Sc})/gu,
  );
  return [
    ...[...mentions].map(([, sign = ""]) => sign).filter((sign) => isSign(sign)),
    ...(title.match(PLAIN_CODE) ?? []),
    ...(title.match(/[€£]|(?<=\bin )(?:cents|pence)\b/gi) ?? []),
  ];
}
