// The editor's one address. A request brings a draft, perhaps a form, and a command, and gets the next screen.

import type { Child } from "hono/jsx";
import { entriesOf } from "../../../../core/changes/written-policy.js";
import { type Refusal, refuse } from "../../../../protocol/problems.js";
import { changesNothing, savePolicy } from "../../policy-edits.js";
import { previewPolicy } from "../../policy-preview.js";
import { findProducts } from "../../policy-products.js";
import type { MerchantServices } from "../../state.js";
import type { Page } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";
import {
  type Draft,
  draftIn,
  isChanged,
  onNewest,
  policyOf,
  withEntry,
  withPolicy,
} from "./draft.js";
import { type Faults, type Typed, typedIn, typedOf } from "./form.js";
import { Command, localeOf } from "./frame.js";
import { FaultList } from "./inputs.js";
import { PartForm } from "./part-form.js";
import { findForPicker, MAX_QUERY_LENGTH } from "./picker.js";
import { PreviewBody } from "./preview.js";
import { applyAmounts, ProductsForm } from "./products.js";
import { EditableSummary } from "./summary.js";
import { applyTyped, faultInPolicy, type Target, targetOf } from "./target.js";

const NO_FAULTS: Faults = new Map();

export type Screen = Awaited<ReturnType<Page>> | { readonly path: string; readonly query?: Fields };

interface Step {
  readonly services: MerchantServices;
  readonly visit: Visit;
  readonly draft: Draft;
  readonly sent: URLSearchParams;
}

export async function editorScreen(
  services: MerchantServices,
  visit: Visit,
  sent: URLSearchParams,
): Promise<Screen> {
  const draft = await draftIn(services, sent);
  if (!draft.ok) return { section: "Policy", refusal: draft };
  const step = { services, visit, draft: draft.value, sent };
  const command = commandIn(sent);
  const part = sent.get("part");
  if (command === "cancel") return summary(step);
  if (part === "products") return afterProducts(step, command);
  if (part) return afterForm(step, part, command);

  const [verb, id = ""] = command.split(":");
  if (verb === "open") return id === "products" ? products(step, {}) : open(step, id);
  if (verb === "up" || verb === "down" || verb === "remove") return rearrange(step, verb, id);
  if (verb === "save" || verb === "confirm") return save(step, verb === "confirm");
  return verb === "preview" ? preview(step) : summary(step);
}

/** Enter searches if the search has new words in it, and otherwise goes on. */
function commandIn(sent: URLSearchParams): string {
  const command = sent.get("do") ?? "";
  if (command !== "enter") return command;
  return queryIn(sent) === queryIn(sent, "found") ? "preview" : "find";
}

function queryIn(sent: URLSearchParams, name = "find"): string {
  return (sent.get(name) ?? "").trim().slice(0, MAX_QUERY_LENGTH);
}

function screen(title: string, body: Child, refusal?: Refusal): Screen {
  return { section: "Policy", title, body, refusal };
}

function refusalFor(faults: number): Refusal | undefined {
  const what = faults === 1 ? "One entry needs" : `${faults} entries need`;
  return faults === 0
    ? undefined
    : refuse("invalid_message", `Nothing is saved yet. ${what} changing.`);
}

function targetIn(step: Step, id: string): Target | undefined {
  return targetOf(id, policyOf(step.draft), localeOf(step), step.services.now());
}

function summary(
  step: Step,
  { focus, faults = [] }: { focus?: string; faults?: string[] } = {},
): Screen {
  const { visit, draft } = step;
  if (!isChanged(draft)) return { path: "/policy" };
  const title = "Your draft of the policy";
  const body = (
    <>
      <h1>{title}</h1>
      <FaultList faults={faults.map((text) => ({ text }))} />
      <EditableSummary visit={visit} draft={draft} focus={focus}>
        <div class="banner waiting unsaved">
          <p>
            <strong>Your changes are not saved yet.</strong>
          </p>
          <Command do="preview" class="primary">
            See what they change
          </Command>
          <a class="button" href={visit.href("/policy")}>
            Drop them
          </a>
        </div>
      </EditableSummary>
    </>
  );
  return screen(title, body, refusalFor(faults.length));
}

function rearrange(step: Step, verb: "up" | "down" | "remove", id: string): Screen {
  const { list, index: from, written } = targetIn(step, id) ?? {};
  if (!list || from === undefined) return summary(step);
  const last = entriesOf(policyOf(step.draft), list).length - 1;
  const to = Math.max(0, Math.min(last, verb === "up" ? from - 1 : from + 1));
  const entry = verb === "remove" ? undefined : written;
  const draft = withPolicy(step.draft, withEntry(policyOf(step.draft), list, { from, to, entry }));
  const focus = entry && `${to === 0 || to === last ? "open" : verb}:${list}.${to}`;
  return summary({ ...step, draft }, { focus });
}

async function open(step: Step, id: string): Promise<Screen> {
  const target = targetIn(step, id);
  return target
    ? form(step, target, typedOf(target.part, target.written, localeOf(step)))
    : summary(step);
}

async function form(
  step: Step,
  target: Target,
  typed: Typed,
  faults = NO_FAULTS,
  after?: string,
): Promise<Screen> {
  const hasPicker = target.part.groups.some((group) => group.hasPicker);
  const found = hasPicker ? await findForPicker(step.services, queryIn(step.sent)) : undefined;
  const props = { visit: step.visit, draft: step.draft, target, typed, faults, found, after };
  return screen(target.title, <PartForm {...props} />, refusalFor(faults.size));
}

async function afterForm(step: Step, id: string, command: string): Promise<Screen> {
  const { services, draft, sent } = step;
  const opened = targetIn(step, id);
  if (!opened) return summary(step);
  const position = Number(sent.get("position") ?? opened.position);
  const target = { ...opened, position };
  const typed = typedIn(target.part, sent);
  if (command !== "preview" && command !== "keep")
    return form(step, target, typed, NO_FAULTS, command);

  const { policy, faults } = applyTyped(services, policyOf(draft), target, typed, localeOf(step));
  if (faults.size > 0) return form(step, target, typed, faults);
  const next = { ...step, draft: withPolicy(draft, policy) };
  return command === "keep"
    ? summary(next)
    : preview(next, `open:${target.list ? `${target.list}.${position}` : id}`);
}

async function products(step: Step, search: Fields, faults = NO_FAULTS): Promise<Screen> {
  const { services, visit, draft, sent } = step;
  const page = await findProducts(services, search);
  if (!page.ok) return { section: "Policy", refusal: page };
  const includesTax = services.config.store.prices_include_tax ?? false;
  const props = { visit, draft, page: page.value, search, faults, sent, includesTax };
  return screen("Costs and floors", <ProductsForm {...props} />, refusalFor(faults.size));
}

async function afterProducts(step: Step, command: string): Promise<Screen> {
  const { services, sent } = step;
  const { draft, faults } = applyAmounts(services, step.draft, sent, localeOf(step));
  const next = { ...step, draft };
  const shown = {
    query: queryIn(sent, "found") || undefined,
    cursor: sent.get("cursor") ?? undefined,
    own: sent.get("own") ?? undefined,
  };
  if (faults.size > 0) return products(next, shown, faults);
  if (command === "find") return products(next, { query: queryIn(sent) || undefined });
  if (command === "own") return products(next, { own: "true" });
  if (command === "preview") return preview(next, "open:products");
  const cursor = command.slice("page:".length);
  return products(next, cursor ? { ...shown, cursor } : {});
}

/** Always on the newest version, so that what is seen is what would be saved. */
async function preview(step: Step, back = "summary"): Promise<Screen> {
  const { services, visit } = step;
  const changed = isChanged(step.draft) ? step.draft : withPolicy(step.draft, policyOf(step.draft));
  const draft = await onNewest(services, changed);
  const meanwhile = draft === changed ? undefined : draft.base;
  const result = await previewPolicy(services, draft.edit);
  if (!result.ok) return refused({ ...step, draft }, result);
  const props = { visit, draft, preview: result.value, meanwhile };
  const overtaken = "Someone else changed the policy meanwhile, so nothing of yours is saved yet.";
  // Their version may have moved the rule that the command names.
  const body = <PreviewBody {...props} back={meanwhile && back.includes(".") ? "summary" : back} />;
  return screen("Before you save", body, meanwhile && refuse("version_conflict", overtaken));
}

async function save(step: Step, isConfirmed: boolean): Promise<Screen> {
  const { services, sent } = step;
  const note =
    sent
      .get("note")
      ?.replace(/\p{Cc}/gu, " ")
      .trim() || undefined;
  const draft = { ...step.draft, edit: { ...step.draft.edit, note } };
  const confirm = (isConfirmed && sent.get("confirm")) || undefined;
  const saved = await savePolicy(services, { ...draft.edit, confirm }, "the console");
  const done = { path: "/policy", query: { done: "policy_saved" } };
  if (saved.ok) return "id" in saved.value ? { path: `/policy/held/${saved.value.id}` } : done;
  if (saved.problem.code !== "version_conflict") return refused({ ...step, draft }, saved);
  // The second click of a double click finds the first one's version.
  const newest = await onNewest(services, draft);
  return (await changesNothing(services, newest.edit))
    ? done
    : preview({ ...step, draft }, sent.get("back") ?? undefined);
}

function refused(step: Step, refusal: Refusal): Screen {
  const { draft } = step;
  const faults = refusal.problem.errors?.map((fault) =>
    faultInPolicy(fault, policyOf(draft), localeOf(step)),
  );
  if (!draft.edit.restore) return summary(step, { faults: faults ?? [refusal.problem.detail] });
  const detail = `That version cannot be brought back. ${faults?.join(" ") ?? "Try again."}`;
  return { section: "Policy", refusal: refuse("invalid_message", detail) };
}
