import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import { storeAddress } from "../client/discover.js";

const MAX_LISTINGS = 5000;

export interface Listing {
  readonly store: string;
  /** What a directory says of it. */
  readonly about: string;
}

const Words = z.array(z.coerce.string()).nullish();

const Entry = z.preprocess(
  (entry) => (typeof entry === "string" ? { url: entry } : entry),
  z
    .object({
      url: z.string().optional(),
      domain: z.string().optional(),
      name: z.coerce.string().nullish(),
      tagline: z.coerce.string().nullish(),
      categories: Words,
      sample_products: Words,
    })
    .transform((entry, context): Listing => {
      const { url, domain, name, tagline, categories, sample_products } = entry;
      const store = storeAddress((url ?? domain ?? "").trim());
      if (store === undefined) {
        context.addIssue("needs a url or a domain, such as https://shop.example");
        return z.NEVER;
      }
      const words = [name, tagline, categories, sample_products].flat().filter(Boolean);
      return { store, about: plainText(words.join("; ")) };
    }),
);

const NO_LIST = "must be a list of stores' addresses";
const Entries = z.array(Entry, NO_LIST).max(MAX_LISTINGS, `must list at most ${MAX_LISTINGS}`);
const Wrapped = z.object({ stores: Entries }, NO_LIST).transform(({ stores }) => stores);

/** A list of stores, bare or under `stores`, which is also the shape of a negotiate.v1 registry. */
export const Directory = z.unknown().transform((file, context): Listing[] => {
  const parsed = (Array.isArray(file) ? Entries : Wrapped).safeParse(file);
  for (const { path, message } of parsed.error?.issues ?? []) {
    context.addIssue({ code: "custom", path, message });
  }
  return parsed.data ?? [];
});

/** Those that match, and then those of which nothing is known, since they may sell anything. */
export function searchListings(listings: readonly Listing[], query = ""): Listing[] {
  const words = query.toLowerCase().split(/\s+/);
  const matches = ({ store, about }: Listing): boolean => {
    const text = `${store} ${about}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return [...listings.filter(matches), ...listings.filter((each) => !each.about && !matches(each))];
}

/** A store with a lower score is skipped. */
export const MIN_SCORE = 0.3;

export const NEWCOMER_SCORE = 0.5;

/** What a store did, the score that it pulls towards, and how hard. */
const CONDUCT = {
  // Proofs cost a store nothing, so they must not buy back a broken handoff.
  proof_verified: { value: 1, weight: 0.05 },
  proof_failed: { value: 0, weight: 0.3 },
  handoff_matched: { value: 1, weight: 0.3 },
  handoff_differed: { value: 0, weight: 0.3 },
} as const;

export type Conduct = keyof typeof CONDUCT;

/** Each store's record of keeping its word, from 0 to 1. It goes by origin, so a new path is no new start. */
export interface Scores {
  of(store: string): number;
  record(store: string, conduct: Conduct): void;
}

/** An exponential moving average. */
export function nextScore(score: number, conduct: Conduct): number {
  const { value, weight } = CONDUCT[conduct];
  return score + weight * (value - score);
}
