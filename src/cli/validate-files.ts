import { errorText, SetupError } from "../lib/errors.js";
import { jsonIn, plainJson } from "../lib/json.js";
import { plainText } from "../lib/plain-text.js";
import type { DocumentName } from "../protocol/openapi.js";
import { readText } from "../runtime/node/input-file.js";
import type { FloorTable } from "../tools/validator/catalog-sample.js";
import { documentErrors, kindOf } from "../tools/validator/document.js";
import { parseFloorTable } from "../tools/validator/node/floor-table.js";

const MAX_DOCUMENT_BYTES = 2_000_000;
const MAX_FLOORS_BYTES = 20_000_000;

async function readDocument(path: string): Promise<unknown> {
  const text = await readText(path, MAX_DOCUMENT_BYTES);
  try {
    JSON.parse(text);
  } catch (error) {
    throw new SetupError(`${path}: is not JSON: ${plainText(errorText(error))}`);
  }
  const document = jsonIn(text);
  if (document === undefined) throw new SetupError(`${path}: nests too deeply to be a message`);
  return document;
}

/** Prints whether the file fits its schema, and returns that. */
export async function checkFile(
  path: string,
  { type, json }: { readonly type?: DocumentName; readonly json?: boolean },
): Promise<boolean> {
  const document = await readDocument(path);
  const kind = type ?? kindOf(document);
  if (!kind) throw new SetupError(`${path}: does not say what it is. Name that with --type.`);
  const faults = documentErrors(kind, document);
  const ok = faults.length === 0;
  const lines = faults.map((fault) => `  ${plainText(fault)}`);
  console.log(
    json
      ? plainJson({ ok, type: kind, faults })
      : [`${path} is ${ok ? "a" : "not a"} valid ${kind}.`, ...lines].join("\n"),
  );
  return ok;
}

/** The amounts are read later, once the store has named its currency. */
export async function readFloors(path: string): Promise<(currency: string) => FloorTable> {
  return parseFloorTable(await readText(path, MAX_FLOORS_BYTES), path);
}
