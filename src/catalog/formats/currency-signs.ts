import { isCurrency } from "../../protocol/money.js";

/** Each way of writing a currency without its code, and the currencies that are written so. */
const SIGNS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    $: `USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP CUP BBD BMD BND BSD BZD FJD GYD JMD KYD
        LRD NAD SBD SRD TTD XCD`,
    "us$|u$s|$us": "USD",
    "c$|ca$|can$|$ca": "CAD",
    "a$|au$": "AUD",
    nz$: "NZD",
    s$: "SGD",
    hk$: "HKD",
    nt$: "TWD",
    mx$: "MXN",
    r$: "BRL",
    "€|euro|euros": "EUR",
    "£": "GBP EGP FKP GIP SHP",
    "¥": "JPY CNY",
    円: "JPY",
    元: "CNY TWD",
    "₩|원": "KRW",
    "₹": "INR",
    rs: "INR PKR LKR NPR MUR",
    kr: "SEK NOK DKK ISK",
    "fr|sfr": "CHF",
    zł: "PLN",
    kč: "CZK",
    ft: "HUF",
    lei: "RON",
    "₽|руб": "RUB",
    "₴|грн": "UAH",
    "₺|tl": "TRY",
    "₪": "ILS",
    "₦": "NGN",
    "₱": "PHP",
    "฿": "THB",
    "₫|đ": "VND",
    rp: "IDR",
    rm: "MYR",
    r: "ZAR",
  }).flatMap(([signs, codes]) => signs.split("|").map((sign) => [sign, codes.split(/\s+/)])),
);

/** The currencies that a code or sign can stand for: none, if it is neither. */
export function currenciesOf(sign: string): readonly string[] {
  const bare = sign.normalize("NFKC").replace(/[\s.]/g, "");
  const known = SIGNS.get(bare.toLowerCase());
  if (known) return known;
  // Such as "USD" or "CAD $".
  const [, before = "", letters = "", after = ""] =
    /^(\p{Sc}?)([a-z]{3})(\p{Sc}?)$/iu.exec(bare) ?? [];
  const code = letters.toUpperCase();
  const agrees = [before, after].every((mark) => !mark || SIGNS.get(mark)?.includes(code));
  return isCurrency(code) && agrees ? [code] : [];
}

/** Splits a heading such as "Price (EUR)", "price_eur" or "Price in €". */
export function currencyInHeading(heading: string): { name: string; sign: string } | undefined {
  const [, name, sign = ""] =
    /^(.{2,60}?)(?: in)?(?:[\s_([/,]+|(?=\p{Sc}))([^\s_()[\]/]{1,4})[)\]]?$/iu.exec(
      heading.trim(),
    ) ?? [];
  return name !== undefined && currenciesOf(sign).length > 0 ? { name, sign } : undefined;
}

/** Codes that are not also words, as ALL and TOP are, and so need no "in" before them. */
const PLAIN_CODE = /\b(?:EUR|USD|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK)\b/g;

/**
 * A unit anywhere else in a heading, as in "€ cost", "EUR landed" or "Floor %". Headings match
 * without their punctuation, so it would go unseen. The % of "incl. 19% VAT" is not one.
 */
export function unitInHeading(heading: string): string {
  const [lettered = "", sign] = /(?:\b[a-z]{1,3})?(\p{Sc})|(?<!\d ?)%/iu.exec(heading) ?? [];
  const unit = currenciesOf(lettered).length > 0 ? lettered : (sign ?? lettered);
  return heading.match(PLAIN_CODE)?.[0] ?? unit;
}

/** Finds each "Prices in EUR", "Currency: EUR", "EUR price list" or "in cents" above a header. */
export function currenciesInTitle(title: string): string[] {
  const mentions = title.matchAll(
    /(?:\b(?:in|en|[Cc]urrency)\b[:\s]{1,5}|\()([A-Z]{3}\b|\p{Sc})/gu,
  );
  return [
    ...[...mentions].map(([, sign = ""]) => sign).filter((sign) => currenciesOf(sign).length > 0),
    ...(title.match(PLAIN_CODE) ?? []),
    ...(title.match(/[€£]|(?<=\bin )(?:cents|pence)\b/gi) ?? []),
  ];
}
