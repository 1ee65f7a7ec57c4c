// The `chat` section: the seller's name, what it may tell shoppers, and its language model.

import { z } from "zod";
import { BaseUrl, count, duration, Flag, text } from "./values.js";

const MAX_FACTS = 20;

export const MODEL_PROVIDERS = ["anthropic", "openai"] as const;
export type ModelProvider = (typeof MODEL_PROVIDERS)[number];

const Facts = z
  .record(z.string(), text(500))
  .refine((facts) => Object.keys(facts).length <= MAX_FACTS, `may have ${MAX_FACTS} facts at most`)
  .refine(
    (facts) => Object.keys(facts).every((topic) => /^[a-z][a-z\d_]{0,39}$/.test(topic)),
    "must name each fact in up to 40 lower-case letters, digits or _, such as warranty",
  );

const ModelSection = z.strictObject({
  provider: z.enum(MODEL_PROVIDERS, `must be ${MODEL_PROVIDERS.join(" or ")}`),
  name: text(200),
  url: BaseUrl.optional(),
  calls_per_day: count(4, 1_000_000).default(1000),
  timeout: duration("1s", "25s").prefault("8s"),
});
export type ModelConfig = z.output<typeof ModelSection>;

export const ChatSection = z.strictObject({
  enabled: Flag.default(false),
  rep_name: text(80).default("Offer Desk"),
  tagline: text(79).optional(),
  city: text(80).optional(),
  max_products: count(0, 1000).default(100),
  facts: Facts.default({}),
  model: ModelSection.optional(),
});
