// The values that Shopify's queries share: money, ids, user errors and search terms.

import { z } from "zod";
import { PermanentError } from "../../../lib/errors.js";
import { decimalsOf, type Minor, parsePaddedMoney } from "../../../protocol/money.js";

export const Money = z.object({ amount: z.string(), currencyCode: z.string() });
export type Money = z.output<typeof Money>;

export const Node = z.object({ id: z.string() });

export const Nodes = z.object({ nodes: z.array(Node) });

export const PageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });

export function nextCursor({
  hasNextPage,
  endCursor,
}: z.output<typeof PageInfo>): string | undefined {
  return (hasNextPage && endCursor) || undefined;
}

export const Time = z.iso.datetime({ offset: true }).transform(Date.parse);

export const UserErrors = z.array(z.object({ message: z.string(), code: z.string().nullish() }));

export function assertDone(action: string, errors: z.output<typeof UserErrors>): void {
  if (errors.length > 0) throw new Error(refusal(action, errors));
}

/** Shopify would refuse the same input again, though it may make another kind of handoff. */
export function assertMade(what: string, errors: z.output<typeof UserErrors>): void {
  if (errors.length > 0) throw new PermanentError(refusal(`make the ${what}`, errors));
}

function refusal(action: string, errors: z.output<typeof UserErrors>): string {
  return `Shopify would not ${action}: ${errors.map(({ message }) => message).join("; ")}`;
}

/** Throws unless each named term of what Shopify made is as it was asked for. */
export function assertTerms(made: string, terms: Readonly<Record<string, boolean>>): void {
  const wrong = Object.keys(terms).filter((name) => !terms[name]);
  if (wrong.length === 0) return;
  throw new PermanentError(`Shopify's ${made} differs in: ${wrong.join(", ")}.`);
}

/** Shopify pads amounts with zeros, whatever the currency: 1200 yen is "1200.0" or "1200.00". */
export function readAmount(amount: string, currency: string): Minor | undefined {
  const parsed = parsePaddedMoney(amount, currency);
  return "amount" in parsed ? parsed.amount : undefined;
}

export function toMinor({ amount, currencyCode }: Money): Minor {
  const minor = readAmount(amount, currencyCode);
  if (minor === undefined) {
    throw new Error(`Shopify gave ${amount} as an amount of ${currencyCode}.`);
  }
  return minor;
}

/** A cost may have more decimals than the currency. Rounding it up keeps the floor safe. */
export function toMinorRoundedUp({ amount, currencyCode }: Money): Minor | undefined {
  const decimals = decimalsOf(currencyCode);
  const [whole, fraction = ""] = amount.split(".");
  const kept = readAmount(`${whole}.${fraction.slice(0, decimals) || "0"}`, currencyCode);
  if (kept === undefined) return undefined;
  return /[1-9]/.test(fraction.slice(decimals)) ? kept + 1 : kept;
}

/** The number at the end of a global id, as links and the Shopify admin show it. */
export function numericId(gid: string): string {
  return gid.slice(gid.lastIndexOf("/") + 1);
}

/** A search for any of the values, each quoted so that it cannot be read as search syntax. */
export function anyOf(field: string, values: readonly string[]): string {
  return values.map((value) => `${field}:"${value.replace(/["\\]/g, "\\$&")}"`).join(" OR ");
}
