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

function signKey(sign: string): string {
  return sign
    .normalize("NFKC")
    .replace(/[\s.\p{Cf}]/gu, "")
    .toLowerCase();
}

/** The currencies that a code or well-known sign can stand for: none, if it is neither. */
export function currenciesOf(sign: string): readonly string[] {
  const bare = signKey(sign);
  const known = SIGNS.get(bare);
  if (known) return known;
  // Such as "USD" or "CAD $".
  const [, before = "", letters = "", after = ""] =
    /^(\p{Sc}?)([a-z]{3})(\p{Sc}?)$/u.exec(bare) ?? [];
  const code = letters.toUpperCase();
  const agrees = [before, after].every((mark) => !mark || SIGNS.get(mark)?.includes(code));
  return isCurrency(code) && agrees ? [code] : [];
}

const localSigns = new Map<string, ReadonlySet<string>>();

/** How a currency is written in English and in its own country, whose code begins its own. */
function localSignsOf(currency: string): ReadonlySet<string> {
  const known = localSigns.get(currency);
  if (known) return known;
  const region = currency.slice(0, 2);
  const { language } = new Intl.Locale("und", { region }).maximize();
  const signs = ["en", `en-${region}`, `${language}-${region}`].flatMap((locale) =>
    (["symbol", "narrowSymbol"] as const).flatMap((currencyDisplay) =>
      new Intl.NumberFormat(locale, { style: "currency", currency, currencyDisplay })
        .formatToParts(1)
        .flatMap(({ type, value }) => (type === "currency" ? [signKey(value)] : [])),
    ),
  );
  const code = signKey(currency);
  const found = new Set(signs.filter(Boolean).flatMap((sign) => [sign, sign + code, code + sign]));
  localSigns.set(currency, found);
  return found;
}

/** Whether a code or sign is one of this currency's. A local one, such as Q, counts only so. */
export function standsFor(sign: string, currency: string | undefined): boolean {
  if (currency === undefined) return false;
  return (
    sign === currency ||
    currenciesOf(sign).includes(currency) ||
    localSignsOf(currency).has(signKey(sign))
  );
}

/** Whether this names a currency at all, to a store that sells in `currency`. */
export function isSign(sign: string, currency?: string): boolean {
  return currenciesOf(sign).length > 0 || /^(?!¢)\p{Sc}$/u.test(sign) || standsFor(sign, currency);
}

const SIGNED_HEADINGS = [
  /^(.{2,60}?)\s*[([](?:in )?([^()[\]]{1,8})[)\]]$/iu,
  /^(.{2,60}?)(?: in)?(?:[\s_([/,]+|(?=\p{Sc}))([^\s_()[\]/]{1,4}\/?)[)\]]?$/iu,
];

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

/** Codes that are not also words, as ALL and TOP are, and so need no "in" before them. */
const PLAIN_CODE = /\b(?:EUR|USD|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK)\b/g;

/**
 * A unit anywhere else in a heading, as in "€ cost", "EUR landed" or "Floor %". Headings match
 * without their punctuation, so it would go unseen. The % of "incl. 19% VAT" is not one.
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
