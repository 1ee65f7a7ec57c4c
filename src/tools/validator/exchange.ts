import type { DoorName, Operation, Send, Signing } from "./suite.js";

/** A step with its references filled in. */
export interface Call extends Pick<Send, "on" | "message" | "raw" | "method" | "headers"> {
  readonly operation: Operation;
  readonly door: DoorName;
  readonly by: NonNullable<Send["by"]>;
  readonly signature?: Signing;
}

/** An answer, in the same shape from either door. */
export interface Reply {
  /** A tool's result has none, unless it is a problem. */
  readonly status?: number;
  /** A tool's result has none. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly body: unknown;
  /** The HTTP body, or a tool's text content. */
  readonly text: string;
  readonly replayed: boolean;
}

export interface Exchange {
  readonly call: Call;
  readonly reply: Reply;
}

export type Door = (call: Call) => Promise<Reply>;

/** What one check found. Without a fault, the requirement held. */
export interface Finding {
  readonly requirement: string;
  readonly fault?: string;
}

/** The case cannot be judged. The message says what it would need. */
export class Unchecked extends Error {}

/** No answer came. */
export class Silence extends Unchecked {}

export function isRefusal({ status }: Reply): boolean {
  return status !== undefined && status >= 400;
}
