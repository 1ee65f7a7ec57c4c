/** A notice that a law asks for beside a price set by an algorithm. None of this is legal advice. */
export interface LabelLaw {
  /** An ISO 3166 code, or `EU`. */
  readonly market: string;
  readonly source: string;
  /** The day from which it is enforced. */
  readonly since: string;
  readonly aboutPersonalData: boolean;
  /** By language. */
  readonly texts: Readonly<Record<string, string>>;
}

/**
 * These are the laws as of December 2026. New York prescribes its words. The EU's Directive fixes
 * no sentence, and the Spanish, Italian and Dutch texts have not been compared with the national
 * laws.
 */
export const LABEL_LAWS: readonly LabelLaw[] = [
  {
    market: "US-NY",
    source: "New York General Business Law § 349-a",
    since: "2025-11-10",
    aboutPersonalData: true,
    // The law prescribes these words, so they are not translated.
    texts: { en: "THIS PRICE WAS SET BY AN ALGORITHM USING YOUR PERSONAL DATA" },
  },
  {
    market: "EU",
    source: "Directive 2011/83/EU, article 6(1)(ea)",
    since: "2022-05-28",
    aboutPersonalData: false,
    texts: {
      en: "This price was personalised on the basis of automated decision-making.",
      de: "Der Preis wurde auf der Grundlage einer automatisierten Entscheidungsfindung personalisiert.",
      fr: "Le prix a été personnalisé sur la base d'une prise de décision automatisée.",
      es: "El precio ha sido personalizado sobre la base de una toma de decisiones automatizada.",
      it: "Il prezzo è stato personalizzato sulla base di un processo decisionale automatizzato.",
      nl: "De prijs is gepersonaliseerd op basis van geautomatiseerde besluitvorming.",
    },
  },
];

const EU_MEMBERS = new Set(
  "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK".split(" "),
);

const MAIN_LANGUAGES: Readonly<Record<string, string>> = {
  AT: "de",
  BE: "nl",
  DE: "de",
  ES: "es",
  FR: "fr",
  IE: "en",
  IT: "it",
  LU: "fr",
  NL: "nl",
  US: "en",
};

export function countryOf(market: string): string {
  return market.slice(0, 2);
}

/** The language to use in a market when the buyer's own is not to hand. */
export function mainLanguage(market: string): string | undefined {
  return MAIN_LANGUAGES[countryOf(market)];
}

/** Whether `market` is `area` or lies inside it: US-NY is within US, and DE within EU. */
export function isWithin(market: string, area: string): boolean {
  const country = countryOf(market);
  return market === area || country === area || (area === "EU" && EU_MEMBERS.has(country));
}
