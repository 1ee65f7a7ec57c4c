// An edit that is not saved yet. It travels in a hidden field of the editor's forms, so the server
// keeps nothing, and any instance can answer.

import {
  entriesOf,
  isWritten,
  type ListName,
  mergePolicies,
  type Written,
} from "../../../../core/changes/written-policy.js";
import { jsonIn } from "../../../../lib/json.js";
import { ok, type Result, refuse } from "../../../../protocol/problems.js";
import { Edit } from "../../policy-edits.js";
import { showVersion, type VersionDetail } from "../../policy-history.js";
import type { MerchantServices } from "../../state.js";

export interface Draft {
  /** As the merchant API takes it. */
  readonly edit: Edit;
  readonly base: VersionDetail;
}

export function policyOf({ edit, base }: Draft): Written {
  return isWritten(edit.policy) ? edit.policy : base.policy;
}

export function isChanged({ edit }: Draft): boolean {
  return Boolean(edit.policy ?? edit.products?.length ?? edit.restore);
}

export function withPolicy(draft: Draft, policy: Written): Draft {
  return { ...draft, edit: { ...draft.edit, policy } };
}

/** Without a draft in the form, an edit begins from the version that the page showed, or the newest. */
export async function draftIn(
  services: MerchantServices,
  sent = new URLSearchParams(),
): Promise<Result<Draft>> {
  const [text, version, restore] = [sent.get("draft"), sent.get("version"), sent.get("restore")];
  const fresh = async (): Promise<object> => ({
    base_version: version ? Number(version) : await newestVersion(services),
    restore: restore ? Number(restore) : undefined,
  });
  const edit = Edit.safeParse(text ? jsonIn(text) : await fresh()).data;
  if (!edit)
    return refuse(
      "invalid_message",
      "The form is damaged, so nothing was changed. Begin the edit again.",
    );
  const base = await showVersion(services, { version: edit.base_version });
  return base.ok ? ok({ edit, base: base.value }) : base;
}

export function newestVersion(services: MerchantServices): Promise<number> {
  return services.policyServices().store.policyVersion();
}

/** The same changes, made to the newest version. Its `differences` are then what others have saved. */
export async function onNewest(services: MerchantServices, draft: Draft): Promise<Draft> {
  const { edit, base } = draft;
  const version = await newestVersion(services);
  if (version === base.version) return draft;
  const newest = await showVersion(services, { version, against: base.version });
  if (!newest.ok) return draft;
  const policy = edit.policy && mergePolicies(base.policy, policyOf(draft), newest.value.policy);
  return { edit: { ...edit, base_version: version, policy }, base: newest.value };
}

/** Takes out the entry at `from`, and puts `entry` in at `to`. Either can be left out. */
export function withEntry(
  policy: Written,
  list: ListName,
  { from, to, entry }: { from?: number; to?: number; entry?: Written },
): Written {
  const entries = entriesOf(policy, list).filter((_, index) => index !== from);
  if (entry) entries.splice(to ?? entries.length, 0, entry);
  return { ...policy, [list]: entries.length > 0 ? entries : undefined };
}
