// The policy's versions: listed, compared with each other or with a held change, and exported.

import { stringify } from "yaml";
import { z } from "zod";
import { taxRateText } from "../../config/store.js";
import type { GuardedSettings } from "../../core/changes/guarded-settings.js";
import {
  type PolicyVersion,
  settingsAfter,
  versionOf,
} from "../../core/changes/policy-versions.js";
import {
  type Difference,
  keyDifferences,
  policyDifferences,
  type Written,
} from "../../core/changes/written-policy.js";
import { unicodeEscape } from "../../lib/json.js";
import { timestamp } from "../../lib/time.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { type ChangeView, changeView } from "./changes.js";
import { download } from "./export.js";
import { pageSize } from "./inputs.js";
import { sheet } from "./spreadsheet.js";
import type { MerchantServices } from "./state.js";
import { optionalMoney } from "./views.js";

/** A page ends early past this many characters, so that large policies fit a Worker's memory. */
const MAX_PAGE_LENGTH = 4_000_000;
const VERSIONS_PER_READ = 5;

const Version = z.coerce.number("must be the number of a version").int().min(1);
const ListQuery = z.strictObject({ cursor: Version.optional(), limit: pageSize(50) });
const ShowQuery = z.strictObject({
  version: Version.describe("Taken from the path."),
  against: Version.optional(),
});
const ExportQuery = z.strictObject({
  version: Version.optional(),
  format: z.enum(["yaml", "csv"]).default("yaml"),
});

const OWN_LIMITS = sheet(["cost", "floor"], ["sku", "cost", "floor"]);

export interface VersionView {
  readonly version: number;
  readonly at: string;
  readonly source: string;
  readonly note: string;
  readonly policy: Written;
}

interface OwnLimitView {
  readonly sku: string;
  readonly cost?: string;
  readonly floor?: string;
}

export interface VersionDetail extends VersionView {
  readonly currency: string;
  readonly products: readonly OwnLimitView[];
  /** The version from which `differences` lead to this one. The first has none. */
  readonly against?: number;
  readonly differences: readonly Difference[];
}

export interface HeldPolicy extends ChangeView {
  readonly note?: string;
  readonly policy: Written;
  readonly in_force: VersionView;
  readonly differences: readonly Difference[];
}

/**
 * @route GET /agent-offers/merchant/policy/versions
 * Lists the policy's `versions`, newest first, with `version`, `at`, `source`, `note` and `policy`.
 */
export async function listVersions(
  services: MerchantServices,
  input: unknown,
): Promise<Result<{ versions: VersionView[]; next_cursor?: string }>> {
  const query = parseInput(ListQuery, input);
  if (!query.ok) return query;
  const { store } = services.policyServices();
  const versions: VersionView[] = [];
  let [before, length] = [query.value.cursor, 0];
  while (before !== 1 && versions.length < query.value.limit && length < MAX_PAGE_LENGTH) {
    const limit = Math.min(VERSIONS_PER_READ, query.value.limit - versions.length);
    const page = (await store.policies({ before, limit })).map(versionView);
    versions.push(...page);
    length += JSON.stringify(page).length;
    before = page.at(-1)?.version ?? 1;
  }
  return ok({ versions, next_cursor: before === 1 ? undefined : String(before) });
}

/**
 * @route GET /agent-offers/merchant/policy/versions/:id
 * Gives one version, with your own costs and floors in `products`, and its `differences` from the
 * version `against`, by default the one before.
 */
export async function showVersion(
  services: MerchantServices,
  input: unknown,
): Promise<Result<VersionDetail>> {
  const query = parseInput(ShowQuery, input);
  if (!query.ok) return query;
  const { store } = services.policyServices();
  const { version, against = version - 1 } = query.value;
  const [shown, other] = await Promise.all([versionOf(store, version), versionOf(store, against)]);
  if (!shown) return noVersion(version);
  if (!other && against > 0) return noVersion(against);
  const { settings } = shown;
  return ok({
    ...versionView(shown),
    currency: settings.store.currency,
    products: ownLimitViews(settings),
    against: other?.version,
    differences: differences(other?.settings ?? { ...settings, policy: {} }, settings),
  });
}

/**
 * @route GET /agent-offers/merchant/policy/held/:id
 * Gives a held change with its `policy`, the version `in_force`, and the `differences`.
 */
export async function showHeldPolicy(
  services: MerchantServices,
  id: string,
): Promise<Result<HeldPolicy>> {
  const { store } = services.policyServices();
  const held = (await store.heldPolicies()).find(({ change }) => change.id === id);
  const inForce = await versionOf(store);
  if (!held || !inForce) {
    return refuse(
      "not_found",
      "That policy is no longer held. It has been settled, or a newer change has taken its place.",
    );
  }
  const settings = settingsAfter(inForce.settings, held.proposal);
  return ok({
    ...changeView(held.change),
    note: held.proposal.note,
    policy: settings.policy as Written,
    in_force: versionView(inForce),
    differences: differences(inForce.settings, settings),
  });
}

/**
 * @route GET /agent-offers/merchant/policy/export
 * Gives a version, by default the newest. As YAML it is the `policy` section of a configuration,
 * and as CSV your own costs and floors.
 */
export async function exportPolicy(
  services: MerchantServices,
  input: unknown,
): Promise<Result<Response>> {
  const query = parseInput(ExportQuery, input);
  if (!query.ok) return query;
  const found = await versionOf(services.policyServices().store, query.value.version);
  if (!found) return noVersion(query.value.version ?? 1);
  const { version, at, settings } = found;
  if (query.value.format === "csv") {
    const text = OWN_LIMITS.head + OWN_LIMITS.rows(ownLimitViews(settings));
    return download(`costs-and-floors-${version}.csv`, OWN_LIMITS.type, text);
  }
  const text = `# Version ${version}, saved at ${timestamp(at)}\n${yamlOf({ policy: settings.policy })}`;
  return download(`policy-${version}.yaml`, "application/yaml; charset=utf-8", text);
}

/** A configuration file may not hold characters that look like others, except as escapes. */
function yamlOf(value: object): string {
  const strays = /[\u00a0\u202f\u200b\ufeff\ufffd“”„‘‚«»]/g;
  const isPlain = JSON.stringify(value).search(strays) < 0;
  const defaultStringType = isPlain ? "PLAIN" : "QUOTE_DOUBLE";
  const options = { defaultStringType, defaultKeyType: "PLAIN", lineWidth: 0 } as const;
  return stringify(value, options).replace(strays, unicodeEscape);
}

export function versionView({
  version,
  at,
  source,
  note = "",
  settings,
}: PolicyVersion): VersionView {
  return { version, at: timestamp(at), source, note, policy: settings.policy as Written };
}

export function differences(before: GuardedSettings, after: GuardedSettings): Difference[] {
  const [was, is] = [before, after].map(
    (settings) => new Map(ownLimitViews(settings).map(({ sku, ...own }) => [sku, own])),
  );
  const skus = new Set([...(is?.keys() ?? []), ...(was?.keys() ?? [])]);
  return [
    ...policyDifferences(before.policy as Written, after.policy as Written),
    ...[...skus].flatMap((name) =>
      keyDifferences({ part: "products", name }, was?.get(name), is?.get(name)),
    ),
    ...keyDifferences({ part: "store" }, writtenStore(before), writtenStore(after)),
    ...keyDifferences({ part: "identity" }, before.identity, after.identity),
  ];
}

function writtenStore({ store }: GuardedSettings): Written {
  return {
    ...store,
    tax_rate: store.tax_rate === undefined ? undefined : taxRateText(store.tax_rate),
  };
}

function ownLimitViews({ ownLimits = [], store: { currency } }: GuardedSettings): OwnLimitView[] {
  return ownLimits.map(({ sku, cost, floor }) => ({
    sku,
    cost: optionalMoney(cost, currency),
    floor: optionalMoney(floor, currency),
  }));
}

function noVersion(version: number): Refusal {
  return refuse("not_found", `The policy has no version ${version}.`);
}
