/**
 * A mistake in what the operator supplied. Its message is complete, so show it without a stack.
 *
 * @example
 * ```ts
 * import { SetupError } from "agent-offers";
 * import { agentOffers } from "agent-offers/node";
 *
 * try {
 *   await agentOffers({ config: "agent-offers.yaml", data: "data" });
 * } catch (error) {
 *   if (!(error instanceof SetupError)) throw error;
 *   console.error(error.message);
 * }
 * ```
 */
export class SetupError extends Error {
  override readonly name: string = "SetupError";
}

/**
 * A failure that trying again cannot mend, such as a permission that the shop has not granted. A
 * revocation that throws it stops, and waits in the console until the merchant tries it again.
 *
 * @example
 * ```ts
 * import { PermanentError } from "agent-offers";
 *
 * function requireSuccess({ ok, status }: Response): void {
 *   if (status === 403) throw new PermanentError("The shop's key may not cancel orders.");
 *   if (!ok) throw new Error(`status ${status}`);
 * }
 * ```
 */
export class PermanentError extends Error {
  override readonly name: string = "PermanentError";
}

export function errorText(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError && !error.message) return errorText(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
export function rootCause(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return (cause instanceof Error && errorText(cause)) || errorText(error);
}

/** The code that Node or SQLite gives an error, such as `ENOENT`. Empty if it has none. */
export function errorCode(error: unknown): string {
  return error instanceof Object && "code" in error ? String(error.code) : "";
}

/** A user's text, made short and safe for a terminal. */
export function quoted(text: string): string {
  const short = text.length > 60 ? `${text.slice(0, 60)}…` : text;
  return JSON.stringify(short).replace(/[\p{Cc}\p{Cf}]/gu, "\ufffd");
}
