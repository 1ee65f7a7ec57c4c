import { createHash } from "node:crypto";

/** Set SEED to explore further. A failed property prints the seed that reproduces it. */
export const SEED = Number(process.env.SEED ?? 9421);

/** For a test store's secret, so that its reserves are the same on every run. */
export function seededBytes(length: number) {
  return createHash("shake256", { outputLength: length }).update(String(SEED)).digest();
}

const BY_CHANCE = [
  /eyJ[\w-]+\.[\w-]+\.[\w-]+/,
  /[0-9a-v]{35}/,
  /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/,
  /\d{4}-\d\d-\d\dT[\d:.]+Z/,
];

/** As JSON, less the proofs, ids and times, in which any short word or figure turns up one day. */
export function wordsOf(value: unknown) {
  const pattern = new RegExp(BY_CHANCE.map(({ source }) => source).join("|"), "g");
  return JSON.stringify(value).replace(pattern, "");
}
