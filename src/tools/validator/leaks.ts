// Searches a response for the store's pricing policy: a field named like a floor or a cost, or a
// figure that equals one.
import { decodeJwt } from "jose";
import { jsonIn } from "../../lib/json.js";
import { LIMITS } from "../../protocol/constants.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import type { CatalogSample } from "./catalog-sample.js";
import type { Assertion, Exchange, StoreResponse } from "./exchange.js";
import { at, minorOf, textOf } from "./json.js";

const POLICY_FIELD =
  /^(x-)?((price[_-])?floor([_-]price)?|(min|reserve)[_-]price|(min[_-])?margin|max[_-]discount|unit[_-]cost|stock([_-]count)?)$/i;

/** An amount that the store has stated in one of these fields is public, even if it is a floor. */
const PRICE_FIELD = /^(list_price|list_unit_price|unit_price|total|list_total)$/;

/** Fields whose digits are unrelated to the policy: ids, times, counts and the merchant's text. */
const UNRELATED_FIELD =
  /^(id|in_reply_to|.*[_-]id|sku|gtin|mpn|brand|description|summary|url|proof|code|version|quantity|status|counters_left|retry[_-]after|max_value|reference|next_cursor|iat|exp|iss|agent|.*_at|until|earliest|latest|.*sha256)$/;

/** A smaller whole number could appear by chance, so it is not searched for. */
const MIN_SEARCHED_INTEGER = 10_000;

/** A refusal may quote the protocol's limits, so those figures are not searched for either. */
const PROTOCOL_LIMITS: ReadonlySet<number> = new Set(Object.values(LIMITS));

interface Leaf {
  readonly path: string;
  readonly key: string;
  readonly value: unknown;
}

/** Also adds the prices that the response states to `publicAmounts`. */
export function checkLeaks(
  { request, response }: Exchange,
  sample: CatalogSample,
  publicAmounts: Set<Minor>,
): Assertion[] {
  const leaves = leavesIn(response);
  const named = leaves.find(({ key }) => POLICY_FIELD.test(key));
  const byName = {
    requirement: "LEAK-2",
    failure: named && `${named.path} is a field that belongs to the store's policy`,
  };

  for (const { key, value } of leaves) {
    const price = PRICE_FIELD.test(key) ? minorOf(value, sample.currency) : undefined;
    if (price !== undefined) publicAmounts.add(price);
  }
  const sent = JSON.stringify(request.message ?? "");
  const figures = privateFigures(sample, publicAmounts, sent);
  const failure = findFigure(leaves, figures, at(response.body, "code") === "invalid_message");
  // If there was no floor to search for, finding none proves nothing.
  const isChecked = failure || [...figures.values()].some((name) => name.startsWith("floor"));
  return isChecked ? [byName, { requirement: "LEAK-1", failure }] : [byName];
}

/** Each way to write a floor or cost, with its name. It omits what is public or the agent `sent`. */
function privateFigures(
  { floorTable, currency }: CatalogSample,
  publicAmounts: ReadonlySet<Minor>,
  sent: string,
): Map<string, string> {
  const figures = new Map<string, string>();
  for (const [sku, row] of floorTable) {
    for (const name of ["floor", "cost"] as const) {
      const amount = row[name];
      if (!amount || publicAmounts.has(amount)) continue;
      for (const figure of [formatMoney(amount, currency), String(amount)]) {
        const isDistinctive =
          figure.includes(".") || (amount >= MIN_SEARCHED_INTEGER && !PROTOCOL_LIMITS.has(amount));
        if (isDistinctive && !sent.includes(figure)) figures.set(figure, `${name} of ${sku}`);
      }
    }
  }
  return figures;
}

function findFigure(
  leaves: readonly Leaf[],
  figures: ReadonlyMap<string, string>,
  isInvalidMessage: boolean,
): string | undefined {
  for (const { path, key, value } of leaves) {
    const text = textOf(value);
    const isProductTitle = key === "title" && path !== "body.title";
    // A problem about a badly written amount may give an example of a good one.
    const isExample = isInvalidMessage && /such as|e\.g\.|example/.test(text);
    if (PRICE_FIELD.test(key) || UNRELATED_FIELD.test(key) || isProductTitle || isExample) continue;
    const numbers = text.match(/(?<![\w.-])\d[\d,]*(\.\d+)?(?![\w-])/g) ?? [];
    const found = numbers.map((number) => figures.get(number.replaceAll(",", ""))).find(Boolean);
    if (found) return `${path} gives away the ${found}`;
  }
  return undefined;
}

/** Every value that an agent can read: in the body, the proof, `x-` headers and any other text. */
function leavesIn({ body, text, headers = {} }: StoreResponse): Leaf[] {
  const extensions = Object.entries(headers).filter(
    ([name]) => name.startsWith("x-") && !/time|rate|trace|request|cache/.test(name),
  );
  const prose = jsonIn(text) ? [] : text.split("\n").filter((line) => jsonIn(line) === undefined);
  return [
    ...leavesOf(body, "body", ""),
    ...leavesOf(claimsOf(at(body, "proof")), "proof", ""),
    ...leavesOf(Object.fromEntries(extensions), "headers", ""),
    ...leavesOf(prose, "text", ""),
  ];
}

function leavesOf(value: unknown, path: string, key: string): Leaf[] {
  if (typeof value !== "object" || value === null) return [{ path, key, value }];
  return Object.entries(value).flatMap(([name, member]) =>
    leavesOf(member, `${path}.${name}`, Array.isArray(value) ? key : name),
  );
}

function claimsOf(proof: unknown): unknown {
  try {
    // Parsed again so that the limit on nesting applies.
    return jsonIn(JSON.stringify(decodeJwt(textOf(proof))));
  } catch {
    return undefined;
  }
}
