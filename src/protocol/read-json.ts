import { readBounded } from "./read-body.js";

const MAX_DEPTH = 32;

/** A successful answer's JSON. Throws for any other, and for one that is too large. */
export async function readJson(response: Response, maxBytes: number): Promise<unknown> {
  const bytes = await readBounded(response.body, maxBytes);
  if (!response.ok) throw new Error(`the answer has status ${response.status}`);
  if (!bytes) throw new Error(`the answer is larger than ${maxBytes} bytes`);
  return JSON.parse(new TextDecoder().decode(bytes));
}

/** Undefined for text that is not JSON, or nests deeply enough to overflow whatever walks it. */
export function jsonIn(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return isShallow(value, MAX_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((member) => isShallow(member, depth - 1));
}
