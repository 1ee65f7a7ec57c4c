// The `chat` section: the seller's name, what it may tell shoppers, and its language model.

import { z } from "zod";
import { BaseUrl, count, duration, Flag, text } from "./values.js";

const MAX_FACTS = 20;

const MODEL_PROVIDERS = ["anthropic", "openai"] as const;
export type ModelProvider = (typeof MODEL_PROVIDERS)[number];

const Facts = z
  .record(z.string(), text(500))
  .refine((facts) => Object.keys(facts).length <= MAX_FACTS, `may have ${MAX_FACTS} facts at most`)
  .refine(
    (facts) => Object.keys(facts).every((topic) => /^[a-z][a-z\d_]{0,39}$/.test(topic)),
    "must name each fact in up to 40 lower-case letters, digits or _, such as warranty",
  );

const ModelSection = z.strictObject({
  /**
   * Whose interface the model has. Install its package: `@anthropic-ai/sdk` or `openai`. `openai`
   * also serves for any other server with that interface.
   */
  provider: z.enum(MODEL_PROVIDERS, `must be ${MODEL_PROVIDERS.join(" or ")}`),
  /** The model, as its provider names it. It must be able to answer by a JSON schema. */
  name: text(200),
  /** The address of a server other than the provider's own. */
  url: BaseUrl.optional(),
  /**
   * The most calls in one UTC day. One agent may use a quarter of them, and one chat 20. Past that,
   * messages are read by rules alone.
   */
  calls_per_day: count(4, 1_000_000).default(1000),
  /** How long to wait for the model, before the message is read by rules alone. */
  timeout: duration("1s", "25s").prefault("8s"),
});
export type ModelConfig = z.output<typeof ModelSection>;

export const ChatSection = z.strictObject({
  /** Turns the chat on. The shop's server must then send its paths to the gateway too. */
  enabled: Flag.default(false),
  /** The name by which the automated seller greets a shopper. */
  rep_name: text(80).default("Offer Desk"),
  /** A line about the shop, for directories of stores. */
  tagline: text(79).optional(),
  /** Where the shop is, for directories of stores. */
  city: text(80).optional(),
  /** How many of the catalog's first products the chat's public list may show. */
  max_products: count(0, 1000).default(100),
  /**
   * What the seller may tell shoppers, by topic, as in `warranty: It lasts two years.` Facts are
   * public, and are quoted word for word.
   */
  facts: Facts.default({}),
  /**
   * A language model that reads shoppers' messages. It never sets a price. Without it, messages are
   * read by rules alone.
   */
  model: ModelSection.optional(),
});
