import type { LabelsConfig } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { memoize } from "../../lib/memoize.js";
import type { BuyerType } from "../../protocol/fields.js";
import { countryOf, isWithin, LABEL_LAWS, mainLanguage } from "../../protocol/labels.js";
import { homesOf, jurisdictionOf } from "../../protocol/places.js";
import type { Disclosure } from "../../protocol/responses.js";

type Label = Disclosure["labels"][number];

const AUTOMATED = "This price was set by the store's automated pricing rules.";
const REVIEWED =
  "The store reviewed this price, after its automated pricing rules set the earlier offers.";

const BUILT_IN = LABEL_LAWS.flatMap(({ market, aboutPersonalData, texts }) =>
  Object.entries(texts).map(([language, text]) => ({ market, language, text, aboutPersonalData })),
);

/**
 * Every offer has a statement, in English, of how its price was set. A business's offer has no
 * labels. A consumer's has those of the request's market, or else of `store.market`, or else of the
 * places where its currency is at home.
 *
 * A country gets its regions' labels, so `US` gets New York's. Åland and France's overseas regions
 * get their member state's. A code for no real country counts as no market, and `US-ZZ` counts as
 * `US`.
 *
 * A label is in the request's `language` if there is one in it. Failing that, it is in the market's
 * main language, then in that of your own label for the market, and then in English.
 */
export function disclose(
  config: Config,
  offer: { buyerType: BuyerType; market?: string; language?: string; reviewed: boolean },
): Disclosure {
  const consumer = offer.buyerType === "consumer";
  return {
    statement: offer.reviewed ? REVIEWED : AUTOMATED,
    must_show: consumer,
    labels: consumer ? consumerLabels(config, offer.market, offer.language) : [],
  };
}

/** A market that does not exist counts as none, so that naming one sheds no label. */
function consumerLabels(
  { store, policy: { labels } }: Config,
  named: string | undefined,
  language: string | undefined,
): Label[] {
  const market = (named && jurisdictionOf(named)) || (store.market && jurisdictionOf(store.market));
  if (market) return labelsFor(labels, market, language);
  const places = homesOf(store.currency);
  // The EU's label speaks for its member states, unless the store has worded one for a state.
  const isSpokenFor = (place: string): boolean =>
    places.some((wider) => wider !== place && isWithin(place, wider)) &&
    !labels.overrides.some((own) => countryOf(own.market) === place);
  return places.flatMap((place) => (isSpokenFor(place) ? [] : labelsFor(labels, place, language)));
}

/** One label for the country and one for each subdivision that the buyer may be in. */
function labelsFor(config: LabelsConfig, market: string, language: string | undefined): Label[] {
  const country = countryOf(market);
  const byPlace = new Map<string, Label[]>();
  for (const label of candidatesOf(config, country)) {
    const subdivision = label.market.includes("-");
    if (subdivision ? !isWithin(label.market, market) : !isWithin(market, label.market)) continue;
    const place = subdivision ? label.market : country;
    byPlace.set(place, [...(byPlace.get(place) ?? []), label]);
  }
  const wanted = [language, language?.split("-")[0], mainLanguage(market)];
  return [...byPlace].flatMap(([place, labels]) => {
    const local = labels.find((each) => each.market === place)?.language;
    const label = inLanguage(labels, [...wanted, local, "en"]);
    return label ? [{ market: place, language: label.language, text: label.text }] : [];
  });
}

const candidates = new WeakMap<LabelsConfig, (country: string) => Label[]>();

/** The first in a language wins: the store's own before ours, and a country's before the EU's. */
function candidatesOf(config: LabelsConfig, country: string): Label[] {
  let byCountry = candidates.get(config);
  if (!byCountry) {
    const all = [
      ...config.overrides.filter((label) => label.market !== "EU"),
      ...config.overrides.filter((label) => label.market === "EU"),
      ...BUILT_IN.filter((label) => config.uses_personal_data || !label.aboutPersonalData),
    ];
    byCountry = memoize(300, (code) =>
      all.filter(({ market }) => isWithin(code, market) || isWithin(market, code)),
    );
    candidates.set(config, byCountry);
  }
  return byCountry(country);
}

function inLanguage(labels: Label[], wanted: readonly (string | undefined)[]): Label | undefined {
  for (const language of wanted) {
    const label = labels.find((each) => each.language.toLowerCase() === language?.toLowerCase());
    if (label) return label;
  }
  return labels[0];
}
