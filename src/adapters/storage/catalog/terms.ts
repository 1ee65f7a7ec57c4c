// Turns a product's text, and an agent's query, into the terms of the full-text index. The databases'
// own tokenizers and stemmers differ, and neither splits Chinese or Japanese, so it is done here.
//
// A term is letters and digits only, so no query can hold syntax. Its first letter gives its kind.

import { fold, type Product } from "../../../core/catalog/catalog.js";

/** A word of the title, brand or identifiers. */
const NAME = "n";
/** A word of those, the description or the tags. */
const ANYWHERE = "a";
/** A piece of a word of the name. */
const PART = "p";

/** A longer part of a word is found by its pieces of this length. */
const PIECE_LENGTH = 4;
const MAX_TERM_LENGTH = 40;
const MAX_TERMS = 3000;
const MAX_QUERY_WORDS = 8;
/** A search's cost grows with its terms, of which a word such as `t-shirt` has several. */
const MAX_QUERY_STEMS = 12;
const MAX_QUERY_PIECES = 6;

/** Letters and digits, with the punctuation that joins a SKU or a word such as `t-shirt`. */
const WORD = /[\p{L}\p{N}\p{M}]+(?:[-_./][\p{L}\p{N}\p{M}]+)*/gu;
const JOINER = /[-_./]/g;
/** A run of a script that puts no spaces between words. */
const UNSPACED =
  /(?:(?=[\p{L}\p{M}])[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])+/gu;

const STOP_WORDS = new Set(
  `a an and any are as at be but by do does for from have i if in is it its me my of on or our please
  some that the these this those to was we what which with you your の は が を に と で 的`.split(
    /\s+/,
  ),
);

/** Tags such as `cost:12`, `_supplier` or `high margin` are the merchant's notes, not a description. */
const PRIVATE_TAG =
  /[_:=%]|\b(?:cost|discount|haggl|margin|mark-?up|negotia|offer|pric|profit|supplier)/i;

/** One word of a query, as three lists of terms. A product has it if it has all the terms of a list. */
export interface QueryWord {
  readonly inName: readonly string[];
  readonly anywhere: readonly string[];
  readonly asPart: readonly string[];
}

/**
 * Anyone can test for a term, so an amount in a tag is left out. The policy is not consulted: if the
 * tags that it names were left out, a search would tell which those are.
 */
function publicPartOf(tag: string): string {
  return PRIVATE_TAG.test(tag) ? "" : tag.replace(/\d+/g, " ");
}

/** A product's terms, with spaces between them. `wordsOf` must cover each field that is read here. */
export function termsOf(product: Product): string {
  const { title, brand = "", sku, gtin = "", mpn = "", description = "", tags = [] } = product;
  const name = `${title} ${brand} ${sku} ${gtin} ${mpn}`;
  const details = `${description} ${tags.map(publicPartOf).join(" ")}`;
  const terms = new Set<string>();
  const nameWords = wordsIn(name, charactersAndPairs);
  for (const word of nameWords) {
    for (const stem of stemsOf(word)) terms.add(NAME + stem).add(ANYWHERE + stem);
  }
  for (const word of nameWords) for (const part of partsOf(word)) terms.add(PART + part);
  for (const word of wordsIn(details, charactersAndPairs)) {
    for (const stem of stemsOf(word)) terms.add(ANYWHERE + stem);
  }
  return wellFormed([...terms].slice(0, MAX_TERMS).join(" "));
}

/** The first words of a query that carry meaning. */
export function queryWords(query: string): QueryWord[] {
  const termsFor = (kind: string, texts: string[]): string[] =>
    [...new Set(texts)].map((text) => wellFormed(kind + text));
  const words: QueryWord[] = [];
  let left = MAX_QUERY_STEMS;
  for (const word of wordsIn(query, segments).filter((each) => !STOP_WORDS.has(each))) {
    const stems = stemsOf(word).slice(0, left);
    words.push({
      inName: termsFor(NAME, stems),
      anywhere: termsFor(ANYWHERE, stems),
      asPart: termsFor(PART, piecesOf(word).slice(0, MAX_QUERY_PIECES)),
    });
    left -= stems.length;
    if (left === 0 || words.length === MAX_QUERY_WORDS) break;
  }
  return words;
}

function wordsIn(text: string, split: (unspaced: string) => string[]): string[] {
  // Folding would turn the sign into letters at the end of a word.
  let plain = fold(text.replaceAll("™", " "));
  if (/[^ -~]/.test(plain)) {
    plain = plain.normalize("NFC").replace(UNSPACED, (run) => ` ${split(run).join(" ")} `);
  }
  return [...new Set(plain.replace(/['’]s\b/g, "").match(WORD))];
}

/** In these, a word of any length can be found wherever it begins. */
function charactersAndPairs(run: string): string[] {
  return [...run, ...pairsOf(run)];
}

/** The words of a query in such a script, each as its pairs of characters. */
function segments(run: string): string[] {
  return Array.from(
    new Intl.Segmenter("en", { granularity: "word" }).segment(run),
    ({ segment }) => pairsOf(segment).join("-") || segment,
  );
}

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.slice(1).map((character, index) => characters[index] + character);
}

function stemsOf(word: string): string[] {
  return word.split(JOINER).map((token) => stem(token).slice(0, MAX_TERM_LENGTH));
}

/**
 * Gives an English noun and its plural one form. A full stemmer would do harm in a shop, where
 * earrings are not ears and bedding is not a bed.
 */
function stem(token: string): string {
  if (token.length < 4 || !/[se]$/.test(token)) return token;
  return token
    .replace(/(?<!s)s$/, "")
    .replace(/(?<=..)ie$/, "y")
    .replace(/(?<=l|r|ea|oa)ve$/, "f")
    .replace(/ive$/, "ife")
    .replace(/(?<=..[sxzo]|.[cs]h)e$/, "")
    .replace(/(?<=..[^s])s$/, "");
}

/** What `piecesOf` may look for: short beginnings, such as `v` and `15` in `v15`, and every piece. */
function partsOf(word: string): string[] {
  const joined = word.replace(JOINER, "");
  const parts = [joined.slice(0, 1)];
  for (const run of [joined, ...(word.match(/\d{2,}|[^\d\-_./]{2,}/g) ?? [])]) {
    parts.push(run.slice(0, 2), run.slice(0, 3));
  }
  // Three letters lie inside too many ordinary words, but may well be part of a model number.
  const shortest = /\d/.test(joined) ? PIECE_LENGTH - 1 : PIECE_LENGTH;
  for (let length = shortest; length <= PIECE_LENGTH; length++) {
    for (let at = 0; at + length <= joined.length; at++) parts.push(joined.slice(at, at + length));
  }
  return parts;
}

/** Overlapping pieces that cover a query's word, less its ending. */
function piecesOf(word: string): string[] {
  const joined = word.replace(JOINER, "").replace(/(?<=[a-z]{4})(?:ing|ed|i?es|s)$/, "");
  const pieces = [joined.slice(-PIECE_LENGTH)];
  for (let at = 0; at + PIECE_LENGTH < joined.length; at += 2) {
    pieces.push(joined.slice(at, at + PIECE_LENGTH));
  }
  return pieces;
}

/** A slice may end in half of a character, which PostgreSQL refuses. */
function wellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, "\ufffd");
}
