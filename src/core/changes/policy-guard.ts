// The policy in force is stored. A file, a restart or a deploy only proposes one, and a gateway runs
// its configuration with the stored policy in place of a proposal that is held.

import { policySection } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { calendarOf } from "../../config/store.js";
import { hashOf } from "../../lib/crypto.js";
import { canonicalJson } from "../../lib/json.js";
import type { Instant } from "../../lib/time.js";
import type { Catalog } from "../catalog/catalog.js";
import type { Job } from "../jobs/jobs.js";
import {
  announceRefusal,
  type Decision,
  type GuardServices,
  type HeldChange,
  type Hold,
  holdOf,
  outlineOf,
  type RefusedChange,
} from "./changes.js";
import { policyDangers } from "./policy-dangers.js";

/** The part of a configuration that decides who gets how much off. It is a stored format. */
export interface GuardedSettings {
  /** As written in the configuration. */
  readonly policy: unknown;
  readonly store: Pick<
    Config["store"],
    "currency" | "market" | "prices_include_tax" | "tax_rate" | "markets" | "currencies"
  >;
  readonly identity: Pick<Config["identity"], "unlisted_agents" | "min_reputation">;
}

export interface PolicyVersion {
  /** Counts from 1. The highest is in force. */
  readonly version: number;
  readonly at: Instant;
  readonly source: string;
  readonly settings: GuardedSettings;
}

/** Where policies, and the changes that wait for the merchant, are stored. */
export interface ChangeStore {
  /** The number of the policy in force, or 0. */
  policyVersion(): Promise<number>;
  policy(): Promise<PolicyVersion | undefined>;
  /** Whether an import has ever taken effect, in any currency. */
  hasHadCatalog(): Promise<boolean>;
  /** Puts the policy in force, and drops any that is held. False if its number has been taken. */
  adoptPolicy(policy: PolicyVersion): Promise<boolean>;
  /** Returns the change as stored, which is an earlier one if that had the same content. */
  holdPolicy(hold: Hold, settings: GuardedSettings): Promise<HeldChange>;
  /** For a configuration that has gone back to the policy in force. */
  dropHeldPolicy(): Promise<void>;
  /** The latest dangerous change to the policy and to the catalog, whether settled or not. */
  latest(): Promise<HeldChange[]>;
  /** Settles the change if it is held, and returns it as it then is. */
  settle(id: string, decision: Decision, now: Instant): Promise<HeldChange | undefined>;
  refusedConfig(): Promise<RefusedChange | undefined>;
  /** The jobs are committed only if the cause is new. No refusal means that the fault is mended. */
  setRefusedConfig(refusal?: RefusedChange, jobs?: readonly Job[]): Promise<void>;
}

export interface Proposal {
  readonly config: Config;
  /** A file's name, or what else the merchant would call it. */
  readonly source: string;
  catalogIn(currency: string): Catalog;
  /** Whether the products come from the shop's own lookup, and not from an import. */
  readonly isOwnCatalog: boolean;
}

/** One instance's view of the stored policy. Call its methods one at a time. */
export class PolicyGuard {
  readonly #store: ChangeStore;
  /** The configuration that this instance was last given. */
  #given: Config;
  /** Whether the store knows of it. */
  #isProposed = false;
  /** Whether it is an edit that is held whole. */
  #isEditHeld = false;
  #running: { readonly config: Config; readonly version: number } | undefined;

  constructor(store: ChangeStore, config: Config) {
    this.#store = store;
    this.#given = config;
  }

  /** Puts the configuration's policy in force, or holds it. If this throws, nothing has changed. */
  async propose(proposal: Proposal, services: GuardServices): Promise<void> {
    const { config } = proposal;
    await this.#store.setRefusedConfig();
    if (this.#isProposed && canonicalJson(config) === canonicalJson(this.#given)) return;

    const running = this.#running?.config;
    // An instance does not propose its policy twice, which could undo another instance's newer one.
    const isNew = !this.#isProposed || !isSame(settingsOf(config), settingsOf(this.#given));
    if (isNew) {
      const held = await this.#decide(proposal, services);
      if (held?.status === "held") services.log("warn", "change_held", outlineOf(held));
    }
    // A file that is cut short has also lost its later sections, such as its checkouts and webhooks.
    // So a running gateway holds the whole edit.
    const latest = await this.#store.latest();
    this.#isEditHeld =
      this.#isProposed &&
      latest.some(({ subject, status }) => subject === "policy" && status === "held");
    this.#given = config;
    this.#isProposed = true;
    this.#running = running && { config: running, version: -1 };
  }

  async refuse(refusal: RefusedChange, services: GuardServices): Promise<void> {
    await this.#store.setRefusedConfig(
      refusal,
      announceRefusal(services, "configuration", refusal),
    );
  }

  /** The configuration to run. It is the same object until something changes, here or on another instance. */
  async configToRun(): Promise<Config> {
    const running = this.#running;
    if (running?.version === (await this.#store.policyVersion())) return running.config;
    const { version = 0, settings } = (await this.#store.policy()) ?? {};
    const given = this.#given;
    const base = running && this.#isEditHeld ? running.config : given;
    const config =
      !settings || isSame(settings, settingsOf(given)) ? given : overlay(base, settings);
    this.#running = { config, version };
    return config;
  }

  /** Returns the change, unless the policy is now in force. */
  async #decide(proposal: Proposal, services: GuardServices): Promise<HeldChange | undefined> {
    const { config, source } = proposal;
    const settings = settingsOf(config);
    const inForce = await this.#store.policy();
    if (inForce && isSame(inForce.settings, settings)) {
      await this.#store.dropHeldPolicy();
      return undefined;
    }

    const at = services.now();
    // Until the store has had something to sell, each policy counts as its first.
    const isFirst = !inForce || !(proposal.isOwnCatalog || (await this.#store.hasHadCatalog()));
    const before = isFirst ? undefined : overlay(config, inForce.settings);
    const { currency } = (before ?? config).store;
    const dangers =
      before && (await policyDangers(before, config, proposal.catalogIn(currency), at));
    if (dangers && !dangers.isEmpty) {
      const fingerprint = hashOf(canonicalJson(settings));
      const hold = holdOf(services, dangers, { subject: "policy", source, currency, fingerprint });
      return this.#store.holdPolicy(hold, settings);
    }
    const version = (inForce?.version ?? 0) + 1;
    const isAdopted = await this.#store.adoptPolicy({ version, at, source, settings });
    return isAdopted ? undefined : this.#decide(proposal, services);
  }
}

function settingsOf({ policyAsWritten, store, identity }: Config): GuardedSettings {
  const { currency, market, prices_include_tax, tax_rate, markets, currencies } = store;
  const { unlisted_agents, min_reputation } = identity;
  return {
    policy: policyAsWritten,
    store: { currency, market, prices_include_tax, tax_rate, markets, currencies },
    identity: { unlisted_agents, min_reputation },
  };
}

function isSame(a: GuardedSettings, b: GuardedSettings): boolean {
  return canonicalJson(a) === canonicalJson(b);
}

function overlay(config: Config, settings: GuardedSettings): Config {
  if (isSame(settings, settingsOf(config))) return config;
  // Named one by one, because stored JSON leaves out a setting that was not made.
  const { currency, market, prices_include_tax, tax_rate, markets, currencies } = settings.store;
  const { unlisted_agents, min_reputation } = settings.identity;
  const price_step = currency === config.store.currency ? config.store.price_step : undefined;
  return {
    ...config,
    policy: policySection(currency, calendarOf(config.store)).parse(settings.policy),
    policyAsWritten: settings.policy,
    store: {
      ...config.store,
      currency,
      price_step,
      market,
      prices_include_tax,
      tax_rate,
      markets,
      currencies,
    },
    identity: { ...config.identity, unlisted_agents, min_reputation },
  };
}
