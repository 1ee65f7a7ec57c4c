// How well the chat's rules read real messages, and how their cost grows on awkward input.
// Usage: npx tsx bench/chat-reading.ts [development]
import { MAX_MESSAGE_LENGTH, readMessage } from "../src/server/channels/chat/reader/read.js";
import {
  type Half,
  modelsMessages,
  peoplesMessages,
  score,
  standing,
} from "../test/support/buyer-messages.js";
import { sharedData } from "../test/support/needs.js";

const halves: Half[] = process.argv[2] ? ["development"] : ["development", "held-out"];
for (const [name, read] of [
  ["buyer-messages.json", peoplesMessages],
  ["model-messages.json", modelsMessages],
] as const) {
  const file = sharedData(name);
  if (!file) continue;
  for (const half of halves) {
    const rows = read(file, half);
    for (const act of new Set(rows.map((row) => row.act))) {
      const { count, ...counts } = score(rows.filter((row) => row.act === act));
      const shares = Object.entries(counts).map(
        ([outcome, n]) => `${outcome} ${n} (${((100 * n) / count).toFixed(1)}%)`,
      );
      console.log(`${name}, ${half}, ${act}: ${shares.join(", ")}`);
    }
  }
}

const offer = standing(64900, 62900);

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
