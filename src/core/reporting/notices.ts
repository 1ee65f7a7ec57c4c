// Messages to the merchant, and the ways to send one.

/** All of it is plain text, and each sender keeps it so. */
export interface Notice {
  readonly subject: string;
  readonly lines: readonly string[];
  /** The console's page that deals with it. */
  readonly url: string;
}

/** Rejects with an error that the merchant can act on, and that holds no secret. */
export type Send<To> = (to: To, notice: Notice, signal: AbortSignal) => Promise<void>;

export interface Senders {
  /** Absent if the store has no way to send email. */
  readonly email?: Send<readonly string[]>;
  readonly webhook: Send<string>;
}

interface Mail {
  readonly from: string;
  readonly to: readonly string[];
  readonly subject: string;
  readonly text: string;
}

export type Mailer = (mail: Mail, signal: AbortSignal) => Promise<void>;

/** Some recipients have the message, so it must not be sent again. */
export class PartlySent extends Error {}
