import { readFileSync } from "node:fs";
import { readMessage } from "../../src/server/channels/chat/reader/read.js";

interface Row {
  text: string;
  price: number;
  list_price: number;
}

/** The rules were written from the even rows, counting from 0. The odd rows are held out. */
export function scoreHalf(file: string, half: "development" | "held-out") {
  const { items }: { items: Row[] } = JSON.parse(readFileSync(file, "utf8"));
  const rows = items.filter((_, index) => index % 2 === (half === "development" ? 0 : 1));
  const score = { right: [] as Row[], asked: [] as Row[], wrong: [] as Row[] };
  for (const row of rows) {
    const total = Math.round(row.list_price * 100);
    const intent = readMessage(row.text, { currency: "USD", quantity: 1, listTotal: total, total });
    const right = intent.kind === "bid" && intent.total === Math.round(row.price * 100);
    score[right ? "right" : intent.kind === "unclear" ? "asked" : "wrong"].push(row);
  }
  return { ...score, count: rows.length };
}
