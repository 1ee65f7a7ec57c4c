export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

/** For the operator. Never give it a secret, a code, a signature, a floor or a cost. */
export type Log = (level: "info" | "warn" | "error", event: string, fields?: LogFields) => void;
