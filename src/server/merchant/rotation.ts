// Replaces the proof key or a token. The old one stays good for an overlap, so nothing has to stop.

import { exportJWK, generateKeyPair } from "jose";
import { z } from "zod";
import { duration } from "../../config/values.js";
import { keyIdOf, type ProofKey } from "../../core/negotiation/proof.js";
import { hashOf } from "../../lib/crypto.js";
import { type Instant, MINUTE, timestamp } from "../../lib/time.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { TokenHistory } from "./credentials.js";
import type { MerchantServices } from "./state.js";
import { TOKEN_OWNERS, TOKEN_VARIABLES, type TokenOwner, weaknessOf } from "./tokens.js";

/** A new key is published this long before it signs, which is twice as long as caches keep the set. */
const PUBLISH_AHEAD_MS = 10 * MINUTE;
/** So many earlier keys or tokens are remembered. One more ends the overlap of the oldest. */
const MAX_EARLIER = 20;

const Overlap = duration("0s", "3650d");

/** The default outlasts every offer. */
const KeyRotation = z.strictObject({ overlap: Overlap.prefault("90d") });

const TokenRotation = z.strictObject({
  token: z.string().regex(/^[!-~]{0,256}$/, "must be at most 256 ASCII characters, with no spaces"),
  overlap: Overlap.prefault("7d"),
});

/**
 * @route POST /agent-offers/merchant/rotations/proof-key
 * Makes a new key to sign offers, and answers `{kid, signs_from, earlier_until}`. The old one is
 * published for the `overlap`, so that older proofs verify. The new one signs after ten minutes,
 * when agents' cached keys have run out, or at once if the overlap is `0s`.
 */
export async function rotateProofKey(
  { credentials, now, log }: MerchantServices,
  input: unknown,
): Promise<Result<{ kid: string; signs_from: string; earlier_until: string }>> {
  const request = parseInput(KeyRotation, input);
  if (!request.ok) return request;
  const { overlap } = request.value;
  const { privateKey } = await generateKeyPair("EdDSA", { extractable: true });
  const at = now();
  let next: ProofKey = { key: await exportJWK(privateKey), from: at };
  if (overlap > 0) next = { ...next, from: at + PUBLISH_AHEAD_MS };

  await credentials.rotate(({ proofKeys }) => {
    if (overlap === 0) return { proofKeys: [next] };
    // A repeated request finds its key waiting, and adds no other.
    next = proofKeys.slice(1).find(({ from }) => from > at) ?? next;
    const earlier = proofKeys
      .filter((each) => each !== next && at < (each.until ?? Number.POSITIVE_INFINITY))
      .map((each) => endingBy(each, next.from + overlap));
    return { proofKeys: [...earlier.slice(-MAX_EARLIER), next] };
  });
  const rotated = {
    kid: await keyIdOf(next.key),
    signs_from: timestamp(next.from),
    earlier_until: timestamp(next.from + overlap),
  };
  log("info", "proof_key_rotated", rotated);
  return ok(rotated);
}

/**
 * The caller makes the token, so that a request whose answer was lost can be sent again.
 *
 * @route POST /agent-offers/merchant/rotations/merchant-token
 * Puts your new merchant `token` in force, and answers `{earlier_until}`. The old one stays good
 * for the `overlap`, which also shortens any earlier overlap.
 * @route POST /agent-offers/merchant/rotations/checkout-token
 * The same for the checkout token.
 */
export async function rotateToken(
  { credentials, now, log }: MerchantServices,
  owner: TokenOwner,
  input: unknown,
): Promise<Result<{ earlier_until: string }>> {
  const request = parseInput(TokenRotation, input);
  if (!request.ok) return request;
  const { token, overlap } = request.value;
  const configured = credentials.tokens().configured(owner);
  if (configured === undefined)
    return refuse("not_found", `There is no ${owner} token. Set ${TOKEN_VARIABLES[owner]}.`);
  const other = TOKEN_OWNERS.find(
    (each) => each !== owner && credentials.tokens().accepts(each, token),
  );
  const fault = other ? `is the ${other} token` : weaknessOf(token);
  if (fault) return invalidMessage([{ field: "token", message: fault }]);

  const current = hashOf(token);
  const until = now() + overlap;
  await credentials.rotate(({ tokens }) => {
    const before = tokens.historyOf(owner) ?? { current, earlier: [] };
    const earlier = [...before.earlier, { hash: before.current, until }]
      .filter(({ hash }) => hash !== current)
      // The environment's token is never forgotten, or it would count as a new one.
      .filter(({ hash }, index, all) => hash === configured || index >= all.length - MAX_EARLIER)
      // With no overlap it ends at time 0, so that an instance whose clock is behind refuses it
      // too.
      .map((each) => endingBy(each, overlap === 0 ? 0 : until));
    return { [owner]: { current, earlier } satisfies TokenHistory };
  });
  log("info", "token_rotated", { owner, earlier_until: timestamp(until) });
  return ok({ earlier_until: timestamp(until) });
}

function endingBy<T extends { until?: Instant }>(item: T, end: Instant): T & { until: Instant } {
  return { ...item, until: Math.min(item.until ?? end, end) };
}

/** Restoring an older backup would bring back the token that the environment still holds. */
export function rotationWarnings({ credentials }: MerchantServices): string[] {
  const tokens = credentials.tokens();
  return TOKEN_OWNERS.filter(
    (owner) => tokens.historyOf(owner)?.current !== tokens.configured(owner),
  ).map(
    (owner) =>
      `The ${owner} token has been rotated, and the gateway was started with an earlier one. ` +
      `Put the new one in ${TOKEN_VARIABLES[owner]} before its next start.`,
  );
}
