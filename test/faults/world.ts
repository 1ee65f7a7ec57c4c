import type { Database } from "../../src/adapters/storage/database.js";
import type { PlatformCheckout } from "../../src/core/negotiation/checkout.js";
import { giftsOf } from "../../src/core/negotiation/deal.js";

/** In the text of every injected failure, which no agent may ever see. */
export const PRIVATE = "SECRET";

export function dice(seed: number) {
  let state = seed;
  /** From 0 up to 1. A Weyl sequence through MurmurHash3's finaliser. */
  function next() {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
  const between = (min: number, max: number) => min + Math.floor(next() * (max - min + 1));
  return {
    between,
    chance: (probability: number) => next() < probability,
    pick: <T>(items: readonly T[]) => items[between(0, items.length - 1)] as T,
    bytes: (length: number) => Uint8Array.from({ length }, () => between(0, 255)),
  };
}

export type Dice = ReturnType<typeof dice>;

/** A call may fail before it has taken effect, or after. */
async function unreliably<T>(fails: () => boolean, call: () => T | Promise<T>) {
  if (fails()) throw new Error(`${PRIVATE}: never arrived`);
  const value = await call();
  if (fails()) throw new Error(`${PRIVATE}: done, but the reply was lost`);
  return value;
}

export function unreliableDatabase(real: Database, fails: () => boolean): Database {
  return {
    read: (work) => unreliably(fails, () => real.read(work)),
    write: (work) => unreliably(fails, () => real.write(work)),
    close: () => real.close(),
  };
}

/** A platform that makes links, sometimes at the wrong price, and lets the world move on meanwhile. */
export function unreliablePlatform(fails: () => boolean, meanwhile: () => Promise<void>) {
  const live = new Map<string, number>();
  const urlOf = (reference: string) => `https://shop.example/pay/${reference}`;
  const checkout: PlatformCheckout = {
    name: "links",
    kinds: ["checkout_link"],
    gifts: true,
    paymentDays: "all",
    async create(intent) {
      const url = urlOf(intent.reference);
      const total = fails() ? 1 : intent.total;
      await unreliably(fails, () => live.set(url, total));
      await meanwhile();
      return {
        handoff: { url },
        readBack: { ...intent, lines: [...intent.lines, ...giftsOf(intent)], total },
      };
    },
    revoke: ({ reference }) => unreliably(fails, () => void live.delete(urlOf(reference))),
  };
  return { checkout, live };
}
