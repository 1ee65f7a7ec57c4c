// Parses YAML or JSON. Nothing is repaired: text that YAML would misread is refused with its line.

import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
} from "yaml";
import { errorText, SetupError } from "../lib/errors.js";

/** Plainer words for the parser's commonest errors. */
const CAUSES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "is indented with a tab. Use spaces",
  MULTIPLE_DOCS: "begins a second document. Remove the ---",
  BAD_DQ_ESCAPE: "has a backslash between double quotes. Use single quotes, or forward slashes",
  BLOCK_AS_IMPLICIT_KEY:
    'has a second ": " or is wrongly indented. Put quotes around text that holds a colon',
};

/**
 * YAML takes these as part of a key or value, so a tag that has one would match no product.
 * Each pattern is tried on the text as it is written, with any straight quotes around it.
 */
const STRAY_CHARACTERS: readonly (readonly [RegExp, string])[] = [
  // A Worker gets its configuration from the bundler, which puts U+FFFD for bytes it cannot decode.
  [/[\0\ufffd]/, "is not UTF-8. Save the file as UTF-8"],
  [/[\u00a0\u202f]/, "has a no-break space. Use an ordinary one"],
  [/[\u200b\ufeff]/, "has an invisible zero-width character. Type the line again"],
  [
    /^[“”„‘‚«»]/,
    'has curly quotes. Use straight ones ("), or to keep them, put straight ones around them',
  ],
];

type Path = readonly PropertyKey[];

export interface YamlOptions {
  /** Accepts no-break spaces, curly quotes and the like, for a file of other people's prose. */
  readonly allowTypography?: boolean;
}

/** Throws a SetupError. `lineOf` finds a key, or else the nearest parent that is in the text. */
export function readYaml(
  text: string,
  file: string,
  { allowTypography }: YamlOptions = {},
): { value: unknown; lineOf(path: Path): number } {
  const lines = new LineCounter();
  const document = parseDocument(text, {
    lineCounter: lines,
    prettyErrors: false,
    logLevel: "error",
    merge: true,
    // The parser's own check takes quadratic time, so repeated keys are found below.
    uniqueKeys: false,
  });
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const refuse = (offset: number, cause: string): never => {
    throw new SetupError(`${file}:${lineAt(offset)}: ${cause}`);
  };

  // The parser does not end a line at a lone CR, so a comment would swallow the line after it.
  const loneReturn = text.search(/\r(?!\n)/);
  if (loneReturn >= 0) refuse(loneReturn, "ends with a lone CR. Save the file with LF or CRLF");

  try {
    // This comes before the parser's errors, which a stray character often causes.
    visit(document, {
      Scalar(_, node) {
        const [start = 0, end = 0] = node.range ?? [];
        for (const [pattern, cause] of allowTypography ? [] : STRAY_CHARACTERS) {
          const at = text.slice(start, end).search(pattern);
          if (at >= 0) refuse(start + at, cause);
        }
        keepDigits(node);
      },
    });
    const [error] = document.errors;
    if (error) refuse(error.pos[0], CAUSES[error.code] ?? error.message);
    visit(document, {
      Map(_, { items }) {
        const seen = new Set<unknown>();
        for (const { value, range } of items.map(({ key }) => key).filter(isScalar)) {
          if (seen.has(value)) refuse(range?.[0] ?? 0, "repeats a key. Keep one of the two");
          seen.add(value);
        }
      },
    });
    return { value: document.toJS() ?? {}, lineOf: (path) => lineAt(offsetOf(document, path)) };
  } catch (error) {
    if (error instanceof SetupError) throw error;
    // Such as nesting that overflows the stack, or aliases that multiply.
    return refuse(0, errorText(error));
  }
}

/** YAML would read the SKU 00123 as 123, and the amount 1.300 as 1.3. Such numbers stay text. */
function keepDigits(node: Scalar): void {
  if (typeof node.value === "number" && node.source && String(node.value) !== node.source) {
    node.value = node.source;
  }
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const marker = pair?.key ?? node;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
  }
  return offset;
}
