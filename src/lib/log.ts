export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

/**
 * Receives the operator's log. It is never given a secret, a code, a signature, a floor or a cost.
 *
 * @example
 * ```ts
 * import type { Log } from "agent-offers";
 *
 * const log: Log = (level, event, fields) => console[level](event, fields);
 * ```
 */
export type Log = (level: "info" | "warn" | "error", event: string, fields?: LogFields) => void;
