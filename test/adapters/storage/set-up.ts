import { onTestFinished } from "vitest";
import type { Database } from "../../../src/adapters/storage/database.js";

/** Gives an empty database. */
export type Open = () => Database | Promise<Database>;

export async function opened(open: Open) {
  const database = await open();
  onTestFinished(() => database.close());
  return database;
}

export function atOnce<T>(count: number, task: (n: number) => Promise<T>) {
  return Promise.all(Array.from({ length: count }, (_, n) => task(n)));
}
