// An edit of the policy, or of the merchant's own costs and floors: how it is read, and how it is saved.

import { z } from "zod";
import { policyFaults } from "../../config/parse.js";
import type { Config, OwnLimit } from "../../config/schema.js";
import { missingTaxSetting } from "../../config/tax.js";
import { PRODUCT_LIMITS } from "../../core/catalog/catalog.js";
import { productsBySku } from "../../core/catalog/every-product.js";
import { MAX_OWN_LIMITS } from "../../core/catalog/own-limits.js";
import { type ChangeOutline, outlineOf } from "../../core/changes/changes.js";
import { type GuardedSettings, overlay } from "../../core/changes/guarded-settings.js";
import { submit } from "../../core/changes/policy-guard.js";
import {
  digestOf,
  type PolicyVersion,
  type Proposal,
  settingsAfter,
  versionOf,
} from "../../core/changes/policy-versions.js";
import { isSameJson } from "../../lib/json.js";
import { identifier, MoneyInput, Sku } from "../../protocol/fields.js";
import { type Minor, parseMoney } from "../../protocol/money.js";
import { type FieldFault, invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { type ChangeView, changeView } from "./changes.js";
import { type VersionView, versionView } from "./policy-history.js";
import type { MerchantServices } from "./state.js";

/** An edit as JSON. It is the limit of a configuration file too. */
export const MAX_EDIT_BYTES = 1024 * 1024;
export const MAX_NOTE_LENGTH = 500;

const Version = z.int("must be the number of a version").min(1);

/** An amount that is left out stays as it is, and `null` goes back to the catalog's. */
const ProductEdit = z.strictObject({
  sku: Sku,
  cost: MoneyInput.nullable().optional(),
  floor: MoneyInput.nullable().optional(),
});
export type ProductEdit = z.output<typeof ProductEdit>;

export const Edit = z.strictObject({
  base_version: Version,
  policy: z.unknown().optional(),
  products: z.array(ProductEdit).max(MAX_OWN_LIMITS).optional(),
  restore: Version.optional(),
  note: identifier(MAX_NOTE_LENGTH).or(z.literal("")).optional(),
  confirm: identifier(100).optional(),
});
export type Edit = z.output<typeof Edit>;

export interface ReadEdit {
  readonly inForce: PolicyVersion;
  readonly proposal: Proposal;
  readonly confirm?: string;
}

export type Saved = ((VersionView & { readonly status: "in_force" }) | ChangeView) & {
  /** An earlier edit that was held, and whose place this one has taken. */
  readonly dropped?: ChangeOutline;
};

/**
 * @route POST /agent-offers/merchant/policy/versions
 * Saves an edit, of at most 1 MiB. `base_version` is the newest version's number, and `policy` the
 * whole section as it is written in the configuration. In `products`, an amount that is left out
 * stays, and `null` goes back to the catalog's. `restore` brings back an earlier version. It
 * answers 201 with the version, 202 with the held change, or 409 `version_conflict`. To save a
 * dangerous edit at once, send its preview's `held.confirm` as `confirm`. Only one edit can be
 * held, and `dropped` names any that this replaces.
 */
export async function savePolicy(
  services: MerchantServices,
  input: unknown,
  source: string,
): Promise<Result<Saved>> {
  const edit = await readEdit(services, input, source);
  if (!edit.ok) return edit;
  const { inForce, proposal, confirm } = edit.value;
  const earlier = await heldEdit(services);
  const verdict = await submit(services.policyServices(), inForce, proposal, confirm);
  if (!verdict) return outdated(inForce.version);
  await services.followPolicy();
  const isRepeat = "held" in verdict && verdict.held.id === earlier?.id;
  const dropped = isRepeat ? undefined : earlier;
  if (dropped) services.log("warn", "change_dropped", { ...dropped });
  if ("held" in verdict) return ok({ ...changeView(verdict.held), dropped });
  services.log("info", "policy_saved", { version: verdict.adopted.version, source });
  return ok({ status: "in_force", ...versionView(verdict.adopted), dropped });
}

/** Only one edit can wait, so saving another drops it. */
export async function heldEdit({ changes }: MerchantServices): Promise<ChangeOutline | undefined> {
  const held = (await changes.latest()).find(({ isEdit, status }) => isEdit && status === "held");
  return held && outlineOf(held);
}

export async function readEdit(
  services: MerchantServices,
  input: unknown,
  source: string,
): Promise<Result<ReadEdit>> {
  const parsed = parseInput(Edit, input);
  if (!parsed.ok) return parsed;
  const { base_version, note, confirm, restore } = parsed.value;
  const inForce = await versionOf(services.policyServices().store);
  if (inForce?.version !== base_version) return outdated(base_version);
  const settings = await settingsIn(
    services,
    overlay(services.config, inForce.settings),
    parsed.value,
  );
  if (!settings.ok) return settings;
  const proposal: Proposal = {
    origin: "edit",
    source,
    note: note?.trim() || (restore ? `Back to version ${restore}` : undefined),
    settings: settings.value,
    replaces: digestOf(inForce.settings.policy),
  };
  return ok({ inForce, proposal, confirm });
}

export async function changesNothing(services: MerchantServices, input: unknown): Promise<boolean> {
  const edit = await readEdit(services, input, "a comparison");
  if (!edit.ok) return false;
  const { settings } = edit.value.inForce;
  return isSameJson(settings, settingsAfter(settings, edit.value.proposal));
}

function outdated(version: number): Refusal {
  return refuse(
    "version_conflict",
    `Version ${version} is not the newest, so nothing was saved. Read the newest, and make the change to that.`,
  );
}

type Settings = Partial<Pick<GuardedSettings, "policy" | "ownLimits">>;

async function settingsIn(
  services: MerchantServices,
  config: Config,
  { policy, products, restore }: Edit,
): Promise<Result<Settings>> {
  const isEmpty = policy === undefined && !products;
  if (restore && !isEmpty) return fault("restore", "cannot go with policy or products");
  if (restore) return restored(services, config, restore);
  if (isEmpty) return fault("policy", "is required");

  const own = products && (await editedLimits(services, config, products));
  const faults = [
    ...(policy === undefined ? [] : faultsIn(config, policy)),
    ...(own?.faults ?? []),
  ];
  if (faults.length > 0) return invalidMessage(faults);
  return ok({ ...(policy !== undefined && { policy }), ...(own && { ownLimits: own.limits }) });
}

async function restored(
  services: MerchantServices,
  config: Config,
  version: number,
): Promise<Result<Settings>> {
  const old = await versionOf(services.policyServices().store, version);
  if (!old) return fault("restore", "is not a version of this store's policy");
  const { policy, store, ownLimits = [] } = old.settings;
  if (store.currency !== config.store.currency)
    return fault(
      "restore",
      `is in ${store.currency}, and the store now sells in ${config.store.currency}`,
    );
  const faults = faultsIn(config, policy);
  return faults.length > 0 ? invalidMessage(faults) : ok({ policy, ownLimits });
}

export function faultsIn(config: Config, policy: unknown): FieldFault[] {
  return policyFaults(config, policy).map(({ path, message }) => ({
    field: z.core.toDotPath([...path]),
    message,
  }));
}

function fault(field: string, message: string): Refusal {
  return invalidMessage([{ field, message }]);
}

async function editedLimits(
  { catalog }: MerchantServices,
  { store, ownLimits = [] }: Config,
  edits: readonly ProductEdit[],
): Promise<{ limits: OwnLimit[]; faults: FieldFault[] }> {
  const bySku = new Map(ownLimits.map((limit) => [limit.sku, limit]));
  // One whose product has left the catalog can still be changed or taken off.
  const skus = edits.map(({ sku }) => sku);
  const known = new Set([...bySku.keys(), ...(await productsBySku(catalog, skus)).keys()]);
  const missingTax = missingTaxSetting(store);
  const faults: FieldFault[] = [];

  for (const [index, edit] of edits.entries()) {
    const { sku } = edit;
    const wrong = (key: string, message: string): undefined =>
      void faults.push({ field: `products[${index}].${key}`, message });
    const amount = (key: "cost" | "floor"): Minor | undefined => {
      const given = edit[key];
      if (given === undefined) return bySku.get(sku)?.[key];
      if (given === null) return undefined;
      const parsed = parseMoney(given, store.currency);
      if ("fault" in parsed) return wrong(key, parsed.fault);
      if (parsed.amount === 0) return wrong(key, "must be above zero");
      return parsed.amount < PRODUCT_LIMITS.amount ? parsed.amount : wrong(key, "is too large");
    };
    if (!known.has(sku)) wrong("sku", "is not in the catalog");
    if (edit.cost && missingTax) wrong("cost", `needs ${missingTax}`);
    bySku.set(sku, { sku, cost: amount("cost"), floor: amount("floor") });
  }

  const limits = [...bySku.values()].filter(({ cost, floor }) => cost ?? floor);
  if (limits.length > MAX_OWN_LIMITS || JSON.stringify(limits).length > MAX_EDIT_BYTES / 2) {
    const message = `can be set for ${MAX_OWN_LIMITS} products at most, or fewer if their SKUs are long. Put the others in the catalog`;
    faults.push({ field: "products", message });
  }
  return { limits: limits.sort((a, b) => (a.sku < b.sku ? -1 : 1)), faults };
}
