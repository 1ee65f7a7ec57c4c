// The stored policy is the one in force. A file, a deploy, the console and the API only propose one,
// and a gateway runs its configuration with the stored policy in place of its own.

import type { Config } from "../../config/schema.js";
import { isSameJson } from "../../lib/json.js";
import type { Catalog } from "../catalog/catalog.js";
import {
  announceRefusal,
  DangerCount,
  type Dangers,
  type GuardServices,
  type HeldChange,
  type Hold,
  holdOf,
  outlineOf,
  type RefusedChange,
} from "./changes.js";
import { overlay, settingsOf } from "./guarded-settings.js";
import { policyDangers } from "./policy-dangers.js";
import {
  type ChangeStore,
  digestOf,
  type PolicyVersion,
  type Proposal,
  settingsAfter,
  versionOf,
} from "./policy-versions.js";

export interface PolicyServices extends GuardServices {
  readonly store: ChangeStore;
  /** Gives the settings that are not guarded. */
  readonly config: Config;
  /** The products as the shop gives them, without the merchant's own costs and floors. */
  catalogIn(currency: string): Catalog;
  /** Whether they come from the shop's own lookup, and not from an import. */
  readonly isOwnCatalog: boolean;
}

export type Verdict = { readonly adopted: PolicyVersion } | { readonly held: HeldChange };

/**
 * Puts a proposal in force or holds it. It gives nothing if `inForce` is no longer the newest.
 * `confirmation` stands for the dangers that the merchant has seen, and lets just those pass.
 */
export async function submit(
  services: PolicyServices,
  inForce: PolicyVersion | undefined,
  proposal: Proposal,
  confirmation?: string,
): Promise<Verdict | undefined> {
  const { store, now, log } = services;
  const screened = { ...proposal, baseVersion: inForce?.version ?? 0 };
  const dangers = await dangersOf(services, inForce, proposal);
  if (!inForce || dangers.isEmpty || confirmation === confirmationOf(inForce, proposal, dangers)) {
    const adopted = await store.adoptPolicy(screened, now());
    return adopted && { adopted };
  }
  if ((await store.policyVersion()) !== inForce.version) return undefined;
  const held = await store.holdPolicy(holdFor(services, inForce, proposal, dangers), screened);
  if (held.status === "held") log("warn", "change_held", outlineOf(held));
  return { held };
}

export function confirmationOf(
  { version }: PolicyVersion,
  { settings }: Pick<Proposal, "settings">,
  { causes }: Dangers,
): string {
  return digestOf([version, settings, causes]);
}

/** Until the store has had something to sell, no policy is dangerous. */
export async function hasProducts({ isOwnCatalog, store }: PolicyServices): Promise<boolean> {
  return isOwnCatalog || store.hasHadCatalog();
}

/**
 * Compares each held proposal with the version in force, if that is newer than the one that it was
 * held against. It stays held under a new id, so that nobody confirms what they have not seen.
 */
export async function screenHeldAgain(services: PolicyServices): Promise<void> {
  const held = await services.store.heldPolicies();
  const inForce = held.length > 0 ? await versionOf(services.store) : undefined;
  for (const { change, proposal } of held) {
    if (!inForce || proposal.baseVersion === inForce.version) continue;
    const { settings } = inForce;
    // An edit's amounts mean nothing in another currency.
    const isVoid = proposal.origin === "edit" && change.currency !== settings.store.currency;
    if (isVoid || isSameJson(settings, settingsAfter(settings, proposal))) {
      await services.store.replaceHeldPolicy(change.id);
      continue;
    }
    const dangers = await dangersOf(services, inForce, proposal);
    if (dangers.isEmpty) dangers.addCause("outdated");
    await services.store.replaceHeldPolicy(change.id, {
      hold: holdFor(services, inForce, proposal, dangers),
      proposal: { ...proposal, baseVersion: inForce.version },
    });
  }
}

async function dangersOf(
  services: PolicyServices,
  inForce: PolicyVersion | undefined,
  proposal: Proposal,
): Promise<DangerCount> {
  if (!inForce) return new DangerCount();
  const { config, catalogIn, now } = services;
  const before = overlay(config, inForce.settings);
  const after = overlay(config, settingsAfter(inForce.settings, proposal));
  const dangers = (await hasProducts(services))
    ? await policyDangers(before, after, catalogIn(before.store.currency), now())
    : new DangerCount();
  const known = [proposal.replaces, digestOf(after.policyAsWritten)];
  if (!known.includes(digestOf(before.policyAsWritten))) dangers.addCause("conflict");
  return dangers;
}

function holdFor(
  services: GuardServices,
  inForce: PolicyVersion,
  { origin, source, settings }: Proposal,
  dangers: Dangers,
): Hold {
  return holdOf(services, dangers, {
    subject: "policy",
    source,
    isEdit: origin === "edit",
    currency: inForce.settings.store.currency,
    fingerprint: digestOf(settings),
  });
}

/** What a configuration asks for. A policy that it has proposed before is not proposed again. */
function proposalOf(
  config: Config,
  source: string,
  inForce: PolicyVersion | undefined,
  configured = digestOf(inForce?.settings.policy ?? null),
): Proposal {
  const { policy, store, identity } = settingsOf(config);
  const isKnown =
    configured === digestOf(policy) && store.currency === inForce?.settings.store.currency;
  const settings = { store, identity, ...(!isKnown && { policy }) };
  return { origin: "configuration", source, settings, replaces: configured };
}

/** The configuration as it would run if nothing of it were held, and what it does to an edit in force. */
export async function withStoredEdits(
  store: ChangeStore,
  config: Config,
): Promise<{ config: Config; edit?: { version: number; isReplaced: boolean } }> {
  const configured = await store.configuredPolicy();
  const inForce = await versionOf(store);
  if (!inForce) return { config };
  const proposal = proposalOf(config, "", inForce, configured);
  const known = [proposal.replaces, digestOf(config.policyAsWritten)];
  const isEdited = !known.includes(digestOf(inForce.settings.policy));
  return {
    config: overlay(config, settingsAfter(inForce.settings, proposal)),
    edit: isEdited
      ? { version: inForce.version, isReplaced: "policy" in proposal.settings }
      : undefined,
  };
}

/** One instance's configuration, and its view of the stored policy. Call its methods one at a time. */
export class PolicyGuard {
  readonly #store: ChangeStore;
  readonly #source: string;
  /** The configuration that this instance was last given. */
  #given: Config;
  /** Whether the store knows of it. */
  #isProposed = false;
  /** Whether it is an edit of the file that is held whole. */
  #isHeldWhole = false;
  #running: { readonly config: Config; readonly version: number } | undefined;

  constructor(store: ChangeStore, config: Config, source: string) {
    this.#store = store;
    this.#given = config;
    this.#source = source;
  }

  /** Puts the configuration's policy in force, or holds it. If this throws, nothing has changed. */
  async propose(services: PolicyServices): Promise<void> {
    const { config } = services;
    await this.#store.setRefusedConfig();
    if (this.#isProposed && isSameJson(config, this.#given)) return;

    const running = this.#running?.config;
    // An instance does not propose its policy twice, which could undo another instance's newer one.
    const isNew = !this.#isProposed || !isSameJson(settingsOf(config), settingsOf(this.#given));
    if (isNew) {
      while (!(await this.#decide(services)));
      await screenHeldAgain(services);
    }
    // A file that is cut short has also lost its later sections, such as its checkouts and webhooks.
    // So a running gateway holds the whole edit.
    this.#isHeldWhole = this.#isProposed && (await this.#statusOfChange()) === "held";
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
    const given = this.#given;
    const { version = 0, settings = settingsOf(given) } = (await versionOf(this.#store)) ?? {};
    this.#isHeldWhole &&=
      !isSameJson({ ...settings, ownLimits: undefined }, settingsOf(given)) &&
      (await this.#statusOfChange()) !== "confirmed";
    const base = running && this.#isHeldWhole ? running.config : given;
    const config = { ...overlay(base, settings), policyVersion: version };
    this.#running = { config, version };
    return config;
  }

  /** False if another version came first. */
  async #decide(services: PolicyServices): Promise<boolean> {
    const { config } = services;
    // In this order, so that another instance's adoption of the same file is never seen by half.
    const configured = await this.#store.configuredPolicy();
    const inForce = await versionOf(this.#store);
    const proposal = proposalOf(config, this.#source, inForce, configured);
    if (!inForce || !isSameJson(inForce.settings, settingsAfter(inForce.settings, proposal)))
      return (await submit(services, inForce, proposal)) !== undefined;
    await this.#store.settleConfiguration(digestOf(config.policyAsWritten));
    return true;
  }

  async #statusOfChange(): Promise<HeldChange["status"] | undefined> {
    const latest = await this.#store.latest();
    return latest.find(({ subject, isEdit }) => subject === "policy" && !isEdit)?.status;
  }
}
