import { z } from "zod";
import { Address, Network } from "./chain-values.js";
import { BaseUrl, count, duration, Endpoint, Score, text } from "./values.js";

const Erc8004 = z.strictObject({
  network: Network,
  rpc_url: Endpoint,
  identity_registry: Address,
  reputation_registry: Address,
  /** Anyone can leave feedback, so only these count. */
  reviewers: z.array(Address).min(1).max(100),
  /** Feedback has no common scale, so one tag is read, with the value that stands for 1. */
  tag: text(100).default("starred"),
  best: count(1, 1_000_000).default(100),
  ipfs_gateway: BaseUrl.optional(),
  cache: duration("1s", "1d").prefault("10min"),
});
export type Erc8004Config = z.output<typeof Erc8004>;

export const ReputationSection = z.strictObject({
  newcomer: Score.default(0.5),
  /** The share of a score that the latest deal decides. */
  weight: Score.refine((weight) => weight > 0, "must be above 0").default(0.2),
  erc8004: Erc8004.optional(),
});
export type ReputationConfig = z.output<typeof ReputationSection>;
