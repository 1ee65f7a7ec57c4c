// The API's refusals, in the words of someone who has filled in a form.

import type { Refusal } from "../../../../protocol/problems.js";
import { moneyIn } from "./format.js";
import type { Fields } from "./site.js";

/** What the pages call the fields that a person types into. */
const FIELDS: Fields = {
  q: "The search",
  from: "The From date",
  to: "The To date",
  month: "The month",
  paid_in: "The month",
  total: "The total",
  agent: "The agent",
  sku: "The SKU",
  since: "The time",
  email: "Each email address",
  webhook_url: "The webhook's address",
  basket: "The basket",
  items: "The basket",
  bids: "Each bid",
  market: "The market",
  reputation: "The reputation",
  query: "The search",
};

/** Zod's own messages begin with a capital, and ours go on from the field's name. */
const ZOD_WORDS: readonly (readonly [RegExp, string])[] = [
  [/^Too big: expected string.*<=(\d+).*/, "may have $1 characters at most"],
  [/^Too big: expected array.*<=(\d+).*/, "may list $1 at most"],
  [/^Too big.*<=(\S+)/, "must be $1 or less"],
  [/^Too small: expected number.*>=(\S+)/, "must be $1 or more"],
  [/^(Too small.*|is required)$/, "must be filled in"],
  [/^Invalid .*/, "is not of the right kind"],
];

export function refusalInWords({ problem }: Refusal): string {
  const sentences = problem.errors?.map(({ field, message }) => {
    const name = FIELDS[fieldNameOf(field)];
    if (name) return `${name} ${plain(message)}.`;
    const part = field === "body" ? (/".*"/.exec(message)?.[0] ?? "a part") : `"${field}"`;
    return `This page's address has ${part} wrong. Go on by the links and buttons.`;
  });
  const text = sentences ? [...new Set(sentences)].join(" ") : problem.detail;
  return text.replace(/(\d+(?:\.\d+)?) ([A-Z]{3})\b/g, (all, amount, currency) =>
    Intl.supportedValuesOf("currency").includes(currency) ? moneyIn(currency)(amount) : all,
  );
}

/** The names of the inputs that are at fault. */
export function wrongFields(refusal: Refusal | undefined): string[] {
  if (refusal?.problem.code === "price_refused") return ["total"];
  return refusal?.problem.errors?.map(({ field }) => fieldNameOf(field)) ?? [];
}

function fieldNameOf(path: string): string {
  return path.replace(/[.[].*/, "");
}

function plain(message: string): string {
  return ZOD_WORDS.reduce((text, [zod, ours]) => text.replace(zod, ours), message);
}
