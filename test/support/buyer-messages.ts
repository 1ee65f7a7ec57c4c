import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { StandingOffer } from "../../src/server/channels/chat/reader/move.js";
import { readMessage } from "../../src/server/channels/chat/reader/read.js";

export type Half = "development" | "held-out";

interface Row {
  readonly text: string;
  readonly ask: number;
  readonly act: "bid" | "accept" | "reject";
  readonly bid?: number;
}

export function standing(listTotal: number, total = listTotal, quantity = 1): StandingOffer {
  return { currency: "USD", quantity, listTotal, total, day: "2027-01-04", perks: [] };
}

/** People's bids. The rules were written from the even rows, counting from 0. */
export function peoplesMessages(file: string, half: Half): Row[] {
  const { items }: { items: { text: string; price: number; list_price: number }[] } = JSON.parse(
    readFileSync(file, "utf8"),
  );
  return items
    .filter((_, index) => index % 2 === (half === "development" ? 0 : 1))
    .map(({ text, price, list_price }) => ({ text, ask: list_price, act: "bid", bid: price }));
}

/** Models' messages. The rules were written from those whose SHA-256 begins with an even byte. */
export function modelsMessages(file: string, half: Half): Row[] {
  const { messages }: { messages: (Omit<Row, "text"> & { message: string })[] } = JSON.parse(
    readFileSync(file, "utf8"),
  );
  const parity = (text: string) => createHash("sha256").update(text).digest().readUInt8() % 2;
  return messages
    .filter(({ message }) => parity(message) === (half === "development" ? 0 : 1))
    .map(({ message, ...row }) => ({ ...row, text: message }));
}

/** A message causes a wrong act if the chat would spend a round or close, and not as labelled. */
export function outcomeOf({ text, ask, act, bid = 0 }: Row): "right" | "asked" | "wrong" {
  const offer = standing(Math.round(ask * 100));
  const move = readMessage(text, offer);
  if (move.kind === "unclear") return "asked";
  if (move.kind !== "counter") {
    return act === (move.kind === "accept" ? "accept" : "reject") ? "right" : "wrong";
  }
  const isPlain = move.terms.quantity === undefined;
  if (isPlain && act === "bid" && move.total === Math.round(bid * 100)) return "right";
  // A bid that is not below the offer spends no round: the store only says how to accept.
  const isIdle = Object.keys(move.terms).length === 0 && (move.total ?? 0) >= offer.total;
  return isIdle ? "asked" : "wrong";
}

export function score(rows: readonly Row[]) {
  const counts = { right: 0, asked: 0, wrong: 0, count: rows.length };
  for (const row of rows) counts[outcomeOf(row)] += 1;
  return counts;
}
