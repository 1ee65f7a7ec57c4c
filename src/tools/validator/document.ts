// Checks one protocol document by itself: against its schema, and that its amounts add up.
import { z } from "zod";
import { isCurrency, sum } from "../../protocol/money.js";
import { DOCUMENTS, type DocumentName } from "../../protocol/openapi.js";
import { sayRequired } from "../../protocol/parse.js";
import type { Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import { at, isObject, minorOf, textOf } from "./json.js";

const MAX_ERRORS = 20;

/** A document with no `type` is recognised by the first of these fields that it has. */
const IDENTIFYING_FIELDS: readonly [string, DocumentName][] = [
  ["protocol", "Discovery"],
  ["offer_endpoint", "Discovery"],
  ["products", "CatalogPage"],
  ["detail", "Problem"],
  ["items", "OfferRequest"],
  ["discount", "Redemption"],
  ["redemption_id", "RedemptionStatus"],
  ["code", "RedemptionRequest"],
];

export function documentErrors(kind: DocumentName, document: unknown): string[] {
  const errors = schemaErrors(kind, document);
  const isPriced = ["Offer", "ListPrices", "Handoff"].includes(textOf(at(document, "type")));
  const arithmetic = errors.length === 0 && isPriced && arithmeticError(document as Offer);
  return arithmetic ? [arithmetic] : errors;
}

export function kindOf(document: unknown): DocumentName | undefined {
  if (!isObject(document)) return undefined;
  const { type } = document;
  if (typeof type === "string" && Object.hasOwn(DOCUMENTS, type)) return type as DocumentName;
  return IDENTIFYING_FIELDS.find(([field]) => field in document)?.[1];
}

export function schemaErrors(kind: DocumentName, document: unknown): string[] {
  const issues = DOCUMENTS[kind].safeParse(document, { error: sayRequired }).error?.issues ?? [];
  return issues
    .slice(0, MAX_ERRORS)
    .map(({ path, message }) => `${z.core.toDotPath(path) || "body"}: ${message}`);
}

/** Checks what a schema cannot: that the amounts suit the currency, and add up. */
export function arithmeticError(message: Offer | ListPrices | Handoff): string | undefined {
  const { currency, lines, total } = message;
  if (!isCurrency(currency)) return "currency: is not an ISO 4217 code";
  const amount = (text: unknown): number => minorOf(text, currency) ?? Number.NaN;
  for (const [index, line] of lines.entries()) {
    if (Number.isNaN(amount(line.list_unit_price) + amount(line.unit_price)))
      return `lines[${index}]: has a price that is no whole minor unit of ${currency}`;
    if (amount(line.unit_price) * line.quantity !== amount(line.total))
      return `lines[${index}].total: is not the unit price times the quantity`;
  }
  if (sum(lines, (line) => amount(line.total)) !== amount(total))
    return "total: is not the sum of the lines";
  const listTotal = sum(lines, (line) => amount(line.list_unit_price) * line.quantity);
  return message.type === "Offer" && listTotal !== amount(message.list_total)
    ? "list_total: is not the sum of the lines at list price"
    : undefined;
}
