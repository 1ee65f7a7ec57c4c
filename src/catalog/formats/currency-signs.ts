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
const PLAIN_CURRENCY = /\b(EUR|USD|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK)\b|[€£]/;

/** Finds "Prices in EUR", "Currency: EUR" or "EUR price list" in the rows above a header. */
export function currencyInTitle(title: string): string | undefined {
  const mentions = title.matchAll(
    /(?:\b(?:in|en|[Cc]urrency)\b[:\s]{1,5}|\()([A-Z]{3}\b|\p{Sc})/gu,
  );
  const signs = [...mentions].map(([, sign = ""]) => sign);
  return signs.find((sign) => currenciesOf(sign).length > 0) ?? PLAIN_CURRENCY.exec(title)?.[0];
}
