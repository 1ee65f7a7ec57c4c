// How well the chat reads real buyers' bids, and how its cost grows on awkward input.
// Usage: npx tsx bench/chat-reading.ts [buyer-messages.json]
import { MAX_MESSAGE_LENGTH, readMessage } from "../src/server/channels/chat/reader/read.js";
import { scoreHalf } from "../test/support/buyer-messages.js";
import { sharedData } from "../test/support/needs.js";

const file = process.argv[2] ?? sharedData("buyer-messages.json");
for (const half of file ? (["development", "held-out"] as const) : []) {
  const { right, asked, wrong, count } = scoreHalf(file as string, half);
  const share = ({ length }: unknown[]) => `${length} (${((100 * length) / count).toFixed(1)}%)`;
  console.log(`${half}: right ${share(right)}, asked ${share(asked)}, wrong ${share(wrong)}`);
}

const offer = { currency: "USD", quantity: 1, listTotal: 64900, total: 62900 };

function cost(piece: string, length: number): number {
  const message = piece.repeat(length).slice(0, length);
  const times = Array.from({ length: 50 }, () => {
    const start = performance.now();
    readMessage(message, offer);
    return performance.now() - start;
  });
  return Math.min(...times);
}

const PROSE = "I like it, but that is a lot. Would you take $550 for it? ";
const prose = cost(PROSE, MAX_MESSAGE_LENGTH);
console.log(`\nProse of ${MAX_MESSAGE_LENGTH} characters: ${prose.toFixed(2)} ms`);
console.log("piece repeated   cost / prose   cost / a quarter of the length");
for (const piece of [PROSE, "1", "1,", "111 ", "$5 ", "not ", "ok ", "to a ", "two ", "-", "ﷺ"]) {
  const full = cost(piece, MAX_MESSAGE_LENGTH);
  const ratios = [full / prose, full / cost(piece, MAX_MESSAGE_LENGTH / 4)];
  const name = JSON.stringify(piece.slice(0, 12)).padEnd(17);
  console.log(name + ratios.map((ratio) => ratio.toFixed(1).padEnd(15)).join(""));
}
