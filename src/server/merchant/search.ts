// Reads what the merchant typed into the search box. A whole name wins, so it is never mixed with lookalikes.

import { fold } from "../../core/catalog/catalog.js";
import type { SearchSubject } from "../../core/reporting/reports.js";
import { LIMITS } from "../../protocol/constants.js";
import { invalidMessage } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { agentsNamed } from "./known-agents.js";
import type { MerchantServices } from "./state.js";

export const SEARCH_KINDS = ["sku", "order", "agent", "title"] as const;
export type SearchKind = (typeof SEARCH_KINDS)[number];

/** Words that match more of the catalog than this are refused, and never answered in part. */
const MAX_PRODUCTS = 2000;

export interface Reading {
  /** What the text was taken for. */
  readonly kinds: readonly SearchKind[];
  readonly subjects: readonly SearchSubject[];
}

/** `by` says what the text is. Without it, the text is words of a title only if it names nothing. */
export async function readSearch(
  services: MerchantServices,
  q: string,
  by?: SearchKind,
): Promise<Result<Reading>> {
  const { reports, catalog } = services;
  if (by !== "title") {
    const candidates = (await namesIn(services, q)).filter(({ kind }) => !by || kind === by);
    const subjects = await reports.listed(candidates);
    const kinds = [...new Set(subjects.map(({ kind }) => kind))];
    if (subjects.length > 0) return ok({ kinds, subjects });
    if (by) return ok({ kinds: [by], subjects });
    if ((await catalog.get([q])).length > 0) return ok({ kinds: ["sku"], subjects });
  }
  const skus = await skusByTitle(services, q);
  if (!skus.ok) return skus;
  const subjects = await reports.listed(skus.value.map((name) => ({ kind: "sku", name })));
  return ok({ kinds: ["title"], subjects });
}

async function namesIn(services: MerchantServices, q: string): Promise<SearchSubject[]> {
  // Shops print an order's number with or without the sign.
  const number = q.replace(/^#\s*/, "");
  return [
    { kind: "sku", name: q },
    ...[...new Set([q, number, `#${number}`])].map((name) => ({ kind: "order", name }) as const),
    ...(await agentsNamed(services, q)).map((name) => ({ kind: "agent", name }) as const),
  ];
}

async function skusByTitle({ catalog }: MerchantServices, q: string): Promise<Result<string[]>> {
  const search = { query: q.slice(0, LIMITS.queryLength), everyWord: true, limit: LIMITS.pageSize };
  const wanted = wordsOf(q);
  const skus: string[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PRODUCTS / LIMITS.pageSize; pages++) {
    const { products, nextCursor } = await catalog.search({ ...search, cursor });
    // The catalog also looks in SKUs, tags and descriptions.
    skus.push(...products.filter(({ title }) => hasWords(title, wanted)).map(({ sku }) => sku));
    if (nextCursor === undefined) return ok(skus);
    cursor = nextCursor;
  }
  const message = `matches more than ${MAX_PRODUCTS} products, so it needs another word`;
  return invalidMessage([{ field: "q", message }]);
}

/** A number must be whole, so that "Tee 1" is not "Tee 10". A word may be a part, or a plural. */
function hasWords(title: string, wanted: readonly string[]): boolean {
  const words = wordsOf(title);
  return wanted.every((word) =>
    /^\d+$/.test(word)
      ? words.includes(word)
      : words.join("").includes(word.replace(/(?<=...)(ies|es|s)$/, "")),
  );
}

function wordsOf(text: string): string[] {
  return fold(text).match(/\d+|[\p{L}\p{M}]+/gu) ?? [];
}
