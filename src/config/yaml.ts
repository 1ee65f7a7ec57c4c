import {
  type Document,
  isCollection,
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
import type { Fault } from "./conflicts.js";

export type YamlReading =
  | { readonly value: unknown; lineOf(path: Fault["path"]): number }
  | { readonly fault: string; readonly line: number };

const CURLY_QUOTED = /^[“„‘‚«]([^“”„«»]*)[”“’‘»]$/;

const CAUSES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "is indented with a tab, and other lines with spaces. Use spaces throughout",
  MULTIPLE_DOCS: "begins a second document. Remove the ---",
  BAD_DQ_ESCAPE: "has a backslash between double quotes. Use single quotes, or forward slashes",
  BLOCK_AS_IMPLICIT_KEY:
    'has a second ": " or is wrongly indented. Put quotes around text that holds a colon',
};

/** Reads YAML or JSON as editors and word processors leave it. */
export function readYaml(text: string): YamlReading {
  const lines = new LineCounter();
  const document = parseDocument(tidy(text), {
    lineCounter: lines,
    prettyErrors: false,
    logLevel: "error",
    merge: true,
    // The parser's own check takes quadratic time, and comes before curly quotes are dropped.
    uniqueKeys: false,
  });
  const lineAt = (offset = 0): number => lines.linePos(offset).line;
  const [error] = document.errors;
  if (error) return { fault: CAUSES[error.code] ?? error.message, line: lineAt(error.pos[0]) };
  try {
    visit(document, { Scalar: (_, node) => restore(node) });
    const stray = firstStray(document);
    if (stray) return { fault: stray.fault, line: lineAt(stray.node.range?.[0]) };
    return { value: document.toJS() ?? {}, lineOf: (path) => lineAt(offsetOf(document, path)) };
  } catch (error) {
    return { fault: (error as Error).message, line: 1 };
  }
}

/** Gives a value what its writer meant. */
function restore(node: Scalar): void {
  // YAML would read the SKU 00123 as 123, and the amount 1.300 as 1.3.
  if (typeof node.value === "number" && node.source && String(node.value) !== node.source) {
    node.value = node.source;
  }
  // To YAML, curly quotes are part of the text, so a rule for “V15” would match nothing.
  if (node.type === "PLAIN" && typeof node.value === "string") {
    node.value = node.value.replace(CURLY_QUOTED, "$1");
  }
}

function firstStray(document: Document): { fault: string; node: Scalar } | undefined {
  let stray: ReturnType<typeof firstStray>;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const node of items.map(({ key }) => key).filter(isScalar)) {
        if (seen.has(node.value)) stray ??= { fault: "repeats a key. Keep one of the two", node };
        seen.add(node.value);
      }
    },
    Scalar(_, node, parents) {
      // Between brackets, a comma has split the text that the quotes were meant to hold together.
      const isOpen = node.type === "PLAIN" && /^[“„‘‚«”]/.test(String(node.value));
      if (isOpen && parents.some((parent) => isCollection(parent) && parent.flow)) {
        stray ??= { fault: 'has curly quotes. Use straight ones: "', node };
      }
    },
  });
  return stray;
}

/** Keeps every line where it is. */
function tidy(text: string): string {
  const plain = text
    .replace(/[\ufeff\u200b]/g, "")
    .replace(/\r\n?/g, "\n")
    .replace(/[\u00a0\u202f]/g, " ")
    .replace(/^```\w*$/gm, "");
  // Among spaces a tab has no sure width, and the parser refuses it.
  const indentsWithSpaces = /^ +[^\s#]/m.test(plain);
  return indentsWithSpaces ? plain : plain.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
}

/** Where the path stands, or failing that its nearest parent. */
function offsetOf(document: Document, path: Fault["path"]): number {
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
