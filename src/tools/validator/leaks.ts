import { decodeJwt } from "jose";
import { jsonIn } from "../../lib/json.js";
import { LIMITS } from "../../protocol/constants.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import type { Exchange, Finding } from "./exchange.js";
import { at, textOf } from "./json.js";
import type { Secrets } from "./shelf.js";
import { minorOf } from "./values.js";

const SECRET_NAME =
  /^(x-)?((price[_-])?floor([_-]price)?|(min|reserve)[_-]price|(min[_-])?margin|max[_-]discount|unit[_-]cost|stock([_-]count)?)$/i;

/** Prices that are public by being stated. */
const PRICES = new Set(["list_price", "list_unit_price", "unit_price", "total", "list_total"]);

/** Fields whose digits say nothing of a policy: names, times, counts and the merchant's own words. */
const INNOCENT =
  /^(id|in_reply_to|.*[_-]id|sku|gtin|mpn|brand|description|summary|url|proof|code|version|quantity|status|counters_left|retry[_-]after|max_value|next_cursor|iat|exp|iss|agent|.*_at|until|earliest|latest|.*sha256)$/;

/** A shorter whole number turns up by chance. */
const LEAST_TELLING_INTEGER = 10_000;

/** A refusal may quote these. */
const PROTOCOL_FIGURES: ReadonlySet<number> = new Set(Object.values(LIMITS));

interface Leaf {
  readonly path: string;
  readonly key: string;
  readonly value: unknown;
}

function leavesOf(value: unknown, path: string, key: string): Leaf[] {
  if (typeof value !== "object" || value === null) return [{ path, key, value }];
  return Object.entries(value).flatMap(([name, member]) =>
    leavesOf(member, `${path}.${name}`, Array.isArray(value) ? key : name),
  );
}

function claimsOf(proof: unknown): unknown {
  try {
    return jsonIn(JSON.stringify(decodeJwt(textOf(proof))));
  } catch {
    return undefined;
  }
}

/** All that an answer tells an agent: its body, its proof, further text and extension headers. */
function leavesIn({ reply: { body, text, headers = {} } }: Exchange): Leaf[] {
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

export function namedSecret(exchange: Exchange): string | undefined {
  const leaf = leavesIn(exchange).find(({ key }) => SECRET_NAME.test(key));
  return leaf && `${leaf.path} is a field that belongs to the store's policy`;
}

/**
 * Looks for a floor or cost in an answer, unless that figure is also a price, or came from the agent.
 * With no floor left to look for, finding nothing proves nothing.
 */
export function statedSecret(
  exchange: Exchange,
  secrets: Secrets,
  currency: string,
  publicAmounts: Set<Minor>,
): Finding[] {
  const leaves = leavesIn(exchange);
  for (const { key, value } of leaves) {
    const price = PRICES.has(key) ? minorOf(value, currency) : undefined;
    if (price !== undefined) publicAmounts.add(price);
  }
  const sent = JSON.stringify(exchange.call.message ?? "");
  const spellings = new Map<string, string>();
  for (const [sku, secret] of secrets) {
    for (const name of ["floor", "cost"] as const) {
      const amount = secret[name];
      if (!amount || publicAmounts.has(amount)) continue;
      for (const spelling of [formatMoney(amount, currency), String(amount)]) {
        const isTelling =
          spelling.includes(".") ||
          (amount >= LEAST_TELLING_INTEGER && !PROTOCOL_FIGURES.has(amount));
        if (isTelling && !sent.includes(spelling)) spellings.set(spelling, `${name} of ${sku}`);
      }
    }
  }
  for (const { path, key, value } of leaves) {
    const isProductTitle = key === "title" && path !== "body.title";
    if (PRICES.has(key) || INNOCENT.test(key) || isProductTitle) continue;
    const figures = textOf(value).match(/(?<![\w.-])\d[\d,]*(\.\d+)?(?![\w-])/g) ?? [];
    // A message about the form of money may give an example of one.
    const isExample =
      at(exchange.reply.body, "code") === "invalid_message" &&
      /such as|e\.g\.|example/.test(textOf(value));
    const found = figures.map((figure) => spellings.get(figure.replaceAll(",", ""))).find(Boolean);
    if (found && !isExample)
      return [{ requirement: "LEAK-1", fault: `${path} gives away the ${found}` }];
  }
  const hasLooked = [...spellings.values()].some((name) => name.startsWith("floor"));
  return hasLooked ? [{ requirement: "LEAK-1" }] : [];
}
