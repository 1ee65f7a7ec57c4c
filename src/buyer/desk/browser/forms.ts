import { formatMoney, isCurrency } from "../../../protocol/money.js";
import { readTypedAmount } from "../../../protocol/typed-amounts.js";
import type { ActionResult } from "../http.js";
import { showTrouble } from "./api.js";
import { type Child, h, money } from "./dom.js";

type Control = HTMLInputElement | HTMLSelectElement;
type Choice = [button: HTMLButtonElement, act: () => Promise<ActionResult>];

let lastId = 0;

export function button(label: string, primary = false): HTMLButtonElement {
  return h("button", primary ? { class: "primary" } : {}, label);
}

/** A button that changes only the page. `name` tells it from others with the same label. */
export function pageButton(label: string, press: () => void, name = label): HTMLButtonElement {
  const element = h("button", { type: "button", "aria-label": name }, label);
  element.addEventListener("click", press);
  return element;
}

export function input(name: string, value: string | number = "", more = {}): HTMLInputElement {
  return h("input", { name, value: String(value), autocomplete: "off", ...more });
}

/** A control with its label, and a place under it for a fault. */
export function field(label: string, control: Control, hint?: string | HTMLElement): HTMLElement {
  const id = `field-${++lastId}`;
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-fault ${id}-hint`);
  const [fault, help] = [h("p", { class: "fault" }), h("div", { class: "soft" }, hint)];
  [fault.id, help.id] = [`${id}-fault`, `${id}-hint`];
  control.addEventListener("input", () => markFault(control, ""));
  return h("div", { class: "field" }, h("label", { for: id }, label), control, fault, help);
}

/** Says what it makes of the text as it is typed, with the reader that the server uses. */
export function amountField(
  label: string,
  control: HTMLInputElement,
  currency: () => string,
): HTMLElement {
  const reading = h("p", { class: "reading" });
  const read = (): void => {
    const code = currency().trim().toUpperCase();
    const result = isCurrency(code) && readTypedAmount(control.value, code);
    const amount = result && "amount" in result && money(formatMoney(result.amount, code), code);
    reading.textContent = amount ? `Read as ${amount}` : "";
  };
  control.inputMode = "decimal";
  control.addEventListener("input", read);
  control.addEventListener("currencychange", read);
  read();
  return field(label, control, reading);
}

/** The named controls that are not empty. */
export function valuesIn(parent: Element): Record<string, string> {
  const controls = [...parent.querySelectorAll<Control>("[name]")];
  const values = controls.map(({ name, value }) => [name.replace(/.*\./, ""), value.trim()]);
  return Object.fromEntries(values.filter(([, value]) => value));
}

/** A form whose buttons call the server, one call at a time, and which shows a refusal in place. */
export function actions(fields: Child, ...choices: Choice[]): HTMLFormElement {
  const alert = h("p", { class: "warning said", role: "alert" });
  const status = h("p", { class: "soft said", role: "status" });
  const buttons = choices.map(([choice]) => choice);
  const parts = [fields, h("div", { class: "buttons" }, buttons), status, alert];
  const form = h("form", { novalidate: "" }, parts);
  // A button that is really disabled would lose the focus.
  const setBusy = (isBusy: boolean): void => {
    for (const each of buttons) each.setAttribute("aria-disabled", String(isBusy));
    status.textContent = isBusy ? "Working…" : "";
  };
  form.addEventListener("input", () => alert.replaceChildren());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [chosen, act] = choices.find(([choice]) => choice === event.submitter) ?? [];
    if (!act || chosen?.getAttribute("aria-disabled") === "true") return;
    alert.textContent = "";
    showTrouble("action", undefined);
    setBusy(true);
    const { error } = await act().finally(() => setBusy(false));
    // The call may have redrawn the page, and this form with it.
    if (form.isConnected) alert.textContent = showFaults(form, error);
    else if (error && !document.body.textContent.includes(error.message))
      showTrouble("action", error.message);
  });
  return form;
}

/** Puts each fault under its field, and returns what belongs to none. */
function showFaults(form: HTMLFormElement, error: ActionResult["error"]): string {
  const controls = [...form.querySelectorAll<Control>("[aria-describedby]")];
  for (const control of controls) markFault(control, "");
  if (!error?.fields) return error?.message ?? "";
  const unplaced = error.fields.filter(({ field, message }) => {
    const control = controls.find(({ name }) => name === field || name.startsWith(`${field}.`));
    if (!control) return true;
    // One of a mandate's checks names another key.
    markFault(control, `This ${message.replace("walk_away", "the walk-away")}.`);
    control.closest("details")?.setAttribute("open", "");
    return false;
  });
  form.querySelector<Control>("[aria-invalid=true]")?.focus();
  return unplaced.map(({ field, message }) => `${field} ${message}.`).join(" ");
}

function markFault(control: Control, message: string): void {
  control.setAttribute("aria-invalid", String(message !== ""));
  control.nextElementSibling?.replaceChildren(...(message ? [message] : []));
}
