// A repeated Accept or a met bid changes nothing, and its answer differs from the last such answer
// only in `in_reply_to`. So the rest is stored once, as a base that those answers share.

import { hashOf } from "../../lib/crypto.js";
import type { Ledger, StoredAnswer } from "./ledger.js";

/** The same answer, as its own `in_reply_to` and a base. */
export async function splitAnswer(ledger: Ledger, answer: StoredAnswer): Promise<StoredAnswer> {
  const message = JSON.parse(answer.body);
  const { in_reply_to } = message;
  if (in_reply_to === undefined) return answer;
  // Null keeps the field's place, so that joining gives the same bytes.
  const body = JSON.stringify({ ...message, in_reply_to: null });
  const key = hashOf(`${answer.keepUntil} ${body}`);
  const isStored = (await ledger.findReplay({ answer: key })).answer !== undefined;
  const base = isStored ? { key } : { key, body };
  return { ...answer, body: JSON.stringify({ in_reply_to }), base };
}

export function joinAnswer(base: string, own: string): string {
  return JSON.stringify({ ...JSON.parse(base), ...JSON.parse(own) });
}
