import QuickLRU from "quick-lru";
import { type Clock, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { isToken } from "./token.js";

const BURST = 10;
const REFILL_MS = MINUTE / 2;
const STRANGERS = "";

/**
 * A token this long is out of a guesser's reach, so it is never made to wait. Otherwise anyone could
 * stop the shop's checkout by sending wrong ones.
 */
export const UNGUESSABLE_LENGTH = 20;

/** One allowance of wrong tokens, for the sign-in page and the API together. */
export interface Guesses {
  /** A `browser` that has signed in before has its own allowance, which strangers cannot spend. */
  check(given: string, token: string, browser?: string): Result<void>;
}

export function createGuesses(now: Clock): Guesses {
  // When each allowance is whole again. Only someone with the token can add a key.
  const wholeAt = new QuickLRU<string, Instant>({ maxSize: 1000 });
  return {
    check(given, token, browser = STRANGERS) {
      const at = now();
      const owed = Math.max(0, (wholeAt.get(browser) ?? at) - at);
      const wait = Math.ceil((owed - (BURST - 1) * REFILL_MS) / SECOND);
      const mayTry = wait <= 0 || token.length >= UNGUESSABLE_LENGTH;
      if (mayTry && isToken(given, token)) return ok(undefined);
      if (wait > 0) {
        return refuse("rate_limited", `Too many wrong tokens. Try again in ${wait} s.`, {
          retry_after: wait,
        });
      }
      wholeAt.set(browser, at + owed + REFILL_MS);
      return refuse("unauthorized", "That is not the merchant token.");
    },
  };
}
