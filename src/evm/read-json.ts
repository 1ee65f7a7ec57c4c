import { readBounded } from "../protocol/read-body.js";

/** A successful answer's JSON. Throws for any other, and for one that is too large. */
export async function readJson(response: Response, maxBytes: number): Promise<unknown> {
  const bytes = await readBounded(response.body, maxBytes);
  if (!response.ok) throw new Error(`the answer has status ${response.status}`);
  if (!bytes) throw new Error(`the answer is larger than ${maxBytes} bytes`);
  return JSON.parse(new TextDecoder().decode(bytes));
}
