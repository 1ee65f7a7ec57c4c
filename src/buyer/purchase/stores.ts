// What the buyer knows of stores before it talks to them: a directory's listings, and their scores.
import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import { storeAddress } from "../client/discover.js";
import { DeclinedError } from "./errors.js";

/** A store with a lower score is skipped. */
export const MIN_SCORE = 0.3;
export const NEWCOMER_SCORE = 0.5;
const MAX_LISTINGS = 5000;

export interface Listing {
  readonly store: string;
  /** What a directory says of it. */
  readonly about: string;
}

const Words = z.array(z.coerce.string()).nullish();

const DirectoryEntry = z.preprocess(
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
const DirectoryEntries = z
  .array(DirectoryEntry, NO_LIST)
  .max(MAX_LISTINGS, `must list at most ${MAX_LISTINGS}`);
const WrappedEntries = z
  .object({ stores: DirectoryEntries }, NO_LIST)
  .transform(({ stores }) => stores);

/** A list of stores, bare or under `stores`, which is also the shape of a negotiate.v1 registry. */
export const StoreDirectory = z.unknown().transform((file, context): Listing[] => {
  const parsed = (Array.isArray(file) ? DirectoryEntries : WrappedEntries).safeParse(file);
  for (const { path, message } of parsed.error?.issues ?? []) {
    context.addIssue({ code: "custom", path, message });
  }
  return parsed.data ?? [];
});

/** The stores that match, and then those with no description, since they may sell anything. */
export function searchListings(listings: readonly Listing[], query = ""): Listing[] {
  const words = query.toLowerCase().split(/\s+/);
  const matches = ({ store, about }: Listing): boolean => {
    const text = `${store} ${about}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return [...listings.filter(matches), ...listings.filter((each) => !each.about && !matches(each))];
}

/** Each event moves a store's score towards `value`, by `weight` of the distance. */
const SCORE_EVENTS = {
  // A valid proof counts for little, because any store can make one.
  proof_verified: { value: 1, weight: 0.05 },
  proof_failed: { value: 0, weight: 0.3 },
  handoff_matched: { value: 1, weight: 0.3 },
  handoff_differed: { value: 0, weight: 0.3 },
} as const;

type ScoreEvent = keyof typeof SCORE_EVENTS;

/** How reliable each store has been, from 0 to 1. Kept by origin, so a new path cannot reset it. */
export interface StoreScores {
  of(store: string): number;
  record(store: string, event: ScoreEvent): void;
}

/** An exponential moving average. */
export function nextScore(score: number, event: ScoreEvent): number {
  const { value, weight } = SCORE_EVENTS[event];
  return score + weight * (value - score);
}

export function parseAddress(address: string): string {
  const store = storeAddress(address);
  if (store) return store;
  throw new DeclinedError("invalid_input", "store: must be an http or https address.");
}
