// A request to the store and its response, in one shape for HTTP and MCP.
import { at, truncate } from "./json.js";
import type { ChannelName, Operation, Sender, Step } from "./suite.js";

/** A step with its defaults and references filled in. */
export interface StoreRequest
  extends Pick<Step, "on" | "message" | "raw" | "method" | "headers" | "signature"> {
  readonly operation: Operation;
  readonly channel: ChannelName;
  readonly by: Sender;
}

export interface StoreResponse {
  /** An MCP result has a status only if it is a problem. */
  readonly status?: number;
  /** An MCP result has no headers. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly body: unknown;
  /** The HTTP body, or an MCP result's text content. */
  readonly text: string;
  readonly replayed: boolean;
}

export interface Exchange {
  readonly request: StoreRequest;
  readonly response: StoreResponse;
}

/** One check of a response against one requirement. It passed if it has no failure. */
export interface Assertion {
  readonly requirement: string;
  readonly failure?: string;
}

/** The case can neither pass nor fail. The message completes the sentence "It needs …". */
export class NotCheckedError extends Error {}

export class NoResponseError extends NotCheckedError {}

export function isRefusal({ status }: StoreResponse): boolean {
  return status !== undefined && status >= 400;
}

/** Whether the same request may succeed if it is sent again later. */
export function isBusy({ status, body }: StoreResponse): boolean {
  const code = at(body, "code");
  if (status === 429) return code !== "signature_reused";
  return code === "in_progress" || [502, 503, 504].includes(status ?? 0);
}

/** A response in one short line, for a report. */
export function summarize({ status, body, text }: StoreResponse): string {
  const words = [status, at(body, "code") ?? at(body, "type"), at(body, "reasons.0.code")];
  const detail = body === undefined ? text : at(body, "detail");
  const head = words.filter((word) => ["string", "number"].includes(typeof word)).join(" ");
  return truncate(typeof detail === "string" && detail ? `${head}: ${detail}` : head, 300).trim();
}
