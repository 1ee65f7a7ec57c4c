// What is stored of the policy: its versions, and the proposals that wait to become one.

import type { Config } from "../../config/schema.js";
import { hashOf } from "../../lib/crypto.js";
import { canonicalJson } from "../../lib/json.js";
import type { Instant } from "../../lib/time.js";
import type { Job } from "../jobs/jobs.js";
import type { Decision, HeldChange, Hold, RefusedChange } from "./changes.js";
import type { GuardedSettings } from "./guarded-settings.js";

/** A stored format. */
export interface PolicyVersion {
  /** Counts from 1. The highest is in force. */
  readonly version: number;
  readonly at: Instant;
  /** A file's name, or what else the merchant would call it. */
  readonly source: string;
  readonly note?: string;
  readonly settings: GuardedSettings;
}

/** A version that is not in force yet. It is a stored format. */
export interface Proposal extends Pick<PolicyVersion, "source" | "note"> {
  /** An `edit` comes from the console or the API. One proposal of each origin can be held. */
  readonly origin: "configuration" | "edit";
  /** Only what it sets, so that it undoes nothing else that has changed while it waited. */
  readonly settings: Partial<GuardedSettings>;
  /** The digest of the policy that its author knew of. To replace another is a conflict. */
  readonly replaces: string;
}

/** A proposal, and the number of the version with which it was compared. */
export interface Screened extends Proposal {
  readonly baseVersion: number;
}

interface HeldProposal {
  readonly change: HeldChange;
  readonly proposal: Screened;
}

/** Where policies, and the changes that wait for the merchant, are stored. */
export interface ChangeStore {
  /** The number of the policy in force, or 0. */
  policyVersion(): Promise<number>;
  /** Newest first. */
  policies(page: { before?: number; limit: number }): Promise<PolicyVersion[]>;
  /** Whether an import has ever taken effect, in any currency. */
  hasHadCatalog(): Promise<boolean>;
  /** The digest of the configuration's policy, as of the last time that one was settled. */
  configuredPolicy(): Promise<string | undefined>;
  /** For a configuration that proposes nothing new. It drops what an earlier one left held. */
  settleConfiguration(digest: string): Promise<void>;
  /** Puts it in force, and drops the held one of its origin. Nothing, if its base is not the newest. */
  adoptPolicy(proposal: Screened, at: Instant): Promise<PolicyVersion | undefined>;
  /** Returns the change as stored, which is an earlier one if that had the same content. */
  holdPolicy(hold: Hold, proposal: Screened): Promise<HeldChange>;
  heldPolicies(): Promise<HeldProposal[]>;
  /** Drops the change if it is still held, and only then holds the other in its place. */
  replaceHeldPolicy(id: string, next?: { hold: Hold; proposal: Screened }): Promise<void>;
  /** The latest dangerous change of each kind, whether settled or not. */
  latest(): Promise<HeldChange[]>;
  /**
   * Settles the change if it is held, and returns it as it then is. A policy that was compared with
   * an older version cannot be confirmed, and gives nothing.
   */
  settle(id: string, decision: Decision, now: Instant): Promise<HeldChange | undefined>;
  refusedConfig(): Promise<RefusedChange | undefined>;
  /** The jobs are committed only if the cause is new. No refusal means that the fault is mended. */
  setRefusedConfig(refusal?: RefusedChange, jobs?: readonly Job[]): Promise<void>;
}

export function digestOf(value: unknown): string {
  return hashOf(canonicalJson(value));
}

export async function versionOf(
  store: Pick<ChangeStore, "policies">,
  version?: number,
): Promise<PolicyVersion | undefined> {
  const before = version === undefined ? undefined : version + 1;
  const [found] = await store.policies({ before, limit: 1 });
  return version === undefined || found?.version === version ? found : undefined;
}

/** The merchant's own costs and floors are amounts in one currency, and end with it. */
export function settingsAfter(
  inForce: GuardedSettings | undefined,
  { settings }: Pick<Proposal, "settings">,
): GuardedSettings {
  const next = { ...inForce, ...settings } as GuardedSettings;
  const ownLimits: Config["ownLimits"] =
    next.store.currency === inForce?.store.currency && next.ownLimits?.length
      ? next.ownLimits
      : undefined;
  return { ...next, ownLimits };
}
