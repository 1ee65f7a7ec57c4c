// Schemas for the kinds of value that a configuration holds: percentages, durations, URLs and so on.

import { checksum } from "ox/Address";
import { z } from "zod";
import type { Rate } from "../lib/rate-limiter.js";
import { DAY, HOUR, MINUTE, SECOND } from "../lib/time.js";
import { agentIdentity } from "../protocol/agent-url.js";
import { type BasisPoints, type Minor, parseMoney } from "../protocol/money.js";

/** A value that is written as text or a number, and read as a `T`. */
export type Scalar<T> = z.ZodType<T, string | number>;

/** `read` returns undefined for text that it refuses. The message then says "must be `expected`". */
export function scalar<T>(expected: string, read: (text: string) => T | undefined): Scalar<T> {
  const error = (issue: { input?: unknown }): string =>
    issue.input === undefined ? `is required: ${expected}` : `must be ${expected}`;
  return z.union([z.string(), z.number()], { error }).transform((input, context) => {
    const value = read(String(input).trim());
    if (value !== undefined) return value;
    context.addIssue(`must be ${expected}, not ${JSON.stringify(String(input).slice(0, 80))}`);
    return z.NEVER;
  });
}

export function text(maxLength: number): Scalar<string> {
  return scalar(`text of 1 to ${maxLength} characters`, (value) =>
    value.length > 0 && value.length <= maxLength ? value : undefined,
  );
}

export function count(min: number, max: number): Scalar<number> {
  return scalar(`a whole number from ${min} to ${max}`, (value) =>
    /^\d+$/.test(value) && Number(value) >= min && Number(value) <= max ? Number(value) : undefined,
  );
}

export const Flag = z.boolean("must be true or false");

export const Score = scalar("a number from 0 to 1", (value) =>
  /^(0(\.\d+)?|1(\.0+)?)$/.test(value) ? Number(value) : undefined,
);

/** The sign is required: a bare 0.15 could mean either 15% or 0.15%. */
export const Percent: Scalar<BasisPoints> = scalar(
  "a percentage below 100%, such as 15% or 7.25%",
  (value) => {
    const [, whole, fraction = ""] = /^(\d{1,2})(?:[.,](\d{1,2}))?\s*%$/.exec(value) ?? [];
    return whole === undefined ? undefined : Number(whole + fraction.padEnd(2, "0"));
  },
);

const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(s|secs?|seconds?)$/i, SECOND],
  [/^(m|[Mm]ins?|[Mm]inutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/i, HOUR],
  [/^(d|days?)$/i, DAY],
  [/^(w|weeks?)$/i, 7 * DAY],
];

function unitOf(name: string): number | undefined {
  return UNITS.find(([pattern]) => pattern.test(name))?.[1];
}

export function readDuration(value: string): number | undefined {
  const [, amount, name = ""] = /^(\d{1,9})\s*([A-Za-z]+)$/.exec(value) ?? [];
  const unit = unitOf(name);
  return unit === undefined ? undefined : Number(amount) * unit;
}

/** In milliseconds. The bounds are written as a merchant would write them. */
export function duration(min: string, max: string): Scalar<number> {
  const [least = 0, most = 0] = [min, max].map(readDuration);
  return scalar(`a time from ${min} to ${max}, with its unit (s, min, h or d)`, (value) => {
    const length = readDuration(value);
    return length !== undefined && length >= least && length <= most ? length : undefined;
  });
}

export const RateLimit: Scalar<Rate> = scalar("a rate such as 120/min", (value) => {
  const [, amount, name = ""] = /^([1-9]\d{0,9})\s*\/\s*([A-Za-z]+)$/.exec(value) ?? [];
  const per = unitOf(name);
  return per === undefined ? undefined : { count: Number(amount), per };
});

export function amount(currency: string): Scalar<Minor> {
  return scalar(`an amount in ${currency}, in digits with a point for its decimals`, (value) => {
    const parsed = parseMoney(value, currency);
    return "amount" in parsed ? parsed.amount : undefined;
  });
}

function readUrl(value: string): URL | undefined {
  const url = value.length <= 2048 && URL.canParse(value) ? new URL(value) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

/** Whether what is sent to this address, an API key for instance, stays private on its way. */
export function isConfidential(address: string): boolean {
  const { protocol, hostname } = new URL(address);
  const loopback = /^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname);
  return protocol === "https:" || (protocol === "http:" && loopback);
}

/** A URL that is called as it stands. */
export const Endpoint = scalar("an http or https URL", (value) => readUrl(value)?.href);

/** A URL that paths are added to: no query, and no slash at the end. */
export const BaseUrl = scalar(
  "an http or https URL with no query, such as https://shop.example",
  (value) => {
    const url = readUrl(value);
    return url && !url.search && !url.hash
      ? url.origin + url.pathname.replace(/\/+$/, "")
      : undefined;
  },
);

/** Dropping a query silently would give one tenant's terms to every agent at that path. */
export const AgentUrl = scalar(
  "an agent's URL with no query (a query is no part of its identity), such as https://agent.example",
  (value) => (value.includes("?") ? undefined : agentIdentity(value)),
);

/** EIP-55: the case of an address's letters is a checksum. One in a single case carries none. */
function checksumHolds(digits: string): boolean {
  const isOneCase = digits === digits.toLowerCase() || digits === digits.toUpperCase();
  return isOneCase || checksum(`0x${digits.toLowerCase()}`) === `0x${digits}`;
}

/** In lower case, so that addresses compare as text. */
export const Address = scalar(
  "an address: 0x and 40 hex digits, not all zero, with a checksum that holds",
  (value) =>
    /^0x(?!0{40})[\da-fA-F]{40}$/.test(value) && checksumHolds(value.slice(2))
      ? value.toLowerCase()
      : undefined,
);

export const Network = scalar("an EVM network such as eip155:8453 (Base)", (value) =>
  /^eip155:[1-9]\d{0,14}$/.test(value) ? (value as `eip155:${string}`) : undefined,
);
