// The kinds of value in the policy: how each is put in a field, read back from it, and said in a sentence.
// They only translate. The policy's own schema judges what they read.

import { readDuration } from "../../../../config/values.js";
import { DAY, HOUR, MINUTE, SECOND, timestamp } from "../../../../lib/time.js";
import type { Calendar } from "../../../../lib/time-zone.js";
import { formatMoney } from "../../../../protocol/money.js";
import { readTypedAmount } from "../../../../protocol/typed-amounts.js";
import { moneyIn, plural } from "../ui/format.js";

const NAMES_SAID = 8;

export interface Locale {
  readonly currency: string;
  readonly calendar: Calendar;
}

type Reading = { readonly value: unknown } | { readonly fault: string };

export interface Kind {
  readonly control:
    | "text"
    | "decimal"
    | "numeric"
    | "datetime-local"
    | "lines"
    | "checkbox"
    | "select";
  readonly options?: Readonly<Record<string, string>>;
  unit?(locale: Locale): string;
  /** The field's text for a value that is set. */
  show(value: unknown, locale: Locale): string;
  /** For text that is not blank. */
  read(text: string, locale: Locale): Reading;
  say(value: unknown, locale: Locale): string;
}

export const TEXT: Kind = {
  control: "text",
  show: String,
  read: (value) => ({ value }),
  say: String,
};

export const NUMBER: Kind = {
  ...TEXT,
  control: "numeric",
  read: (text) => ({
    value: /^\d{1,3}(,?\d{3}){0,3}$/.test(text) ? Number(text.replaceAll(",", "")) : text,
  }),
};

export const SCORE: Kind = {
  ...TEXT,
  control: "decimal",
  read: (text) => ({ value: text.replace(",", ".") }),
};

export const PERCENT: Kind = {
  ...TEXT,
  control: "decimal",
  unit: () => "%",
  show: (value) => String(value).replace(/\s*%\s*$/, ""),
  read: (text) => ({ value: `${text.replace(/\s*%$/, "").replace(",", ".")}%` }),
};

export const AMOUNT: Kind = {
  control: "decimal",
  unit: ({ currency }) => currency,
  show: String,
  read(text, { currency }) {
    const read = readTypedAmount(text, currency);
    return "fault" in read ? read : { value: formatMoney(read.amount, currency) };
  },
  say: (value, { currency }) => moneyIn(currency)(String(value)),
};

export function lengthInWords(value: unknown): string {
  const length = readDuration(String(value));
  const units = Object.entries({ day: DAY, hour: HOUR, minute: MINUTE, second: SECOND });
  const [name, unit] = units.find(([, each]) => length && length % each === 0) ?? [
    "second",
    SECOND,
  ];
  return length === undefined ? String(value) : plural(length / unit, name).replaceAll(",", "");
}

export const LENGTH: Kind = {
  control: "text",
  show: lengthInWords,
  read: (value) =>
    readDuration(value) === undefined
      ? { fault: "must be a whole number with its unit, such as 30 minutes, 2 hours or 7 days" }
      : { value },
  say: lengthInWords,
};

export const DAYS: Kind = {
  control: "numeric",
  unit: () => "days",
  show: (value) => lengthInWords(value).replace(/ days?$/, ""),
  read(text) {
    const value = /^\d+$/.test(text) ? `${text}d` : text;
    return readDuration(value) === undefined ? { fault: "must be a number of days" } : { value };
  },
  say: lengthInWords,
};

export const DAYS_TO_PAY: Kind = {
  ...DAYS,
  show: (value) => String(value).replace("net_", ""),
  read: (text) =>
    /^[1-9]\d*$/.test(text) ? { value: `net_${text}` } : { fault: "must be a number of days" },
  say: (value) => `${String(value).replace("net_", "")} days to pay`,
};

/** `edge` is what a date with no time stands for. */
export function time(edge: "startOf" | "endOf"): Kind {
  const show: Kind["show"] = (value, { calendar }) => {
    const text = String(value).trim();
    const at = text.includes("T") ? Date.parse(text) : calendar[edge](text);
    return calendar.localTime(at).slice(0, "2027-01-04T09:30".length);
  };
  return {
    control: "datetime-local",
    unit: ({ calendar }) => `${calendar.zone.replaceAll("_", " ")} time`,
    show,
    read(text, { calendar }) {
      const at = calendar.read(text);
      if (at === undefined) return { fault: "must be a date and time, such as 2027-01-04 09:00" };
      return {
        value: text.length > "2027-01-04".length ? timestamp(at).replace(".000", "") : text,
      };
    },
    say: (value, locale) => show(value, locale).replace("T", " "),
  };
}

export const FLAG: Kind = {
  control: "checkbox",
  show: (value) => (value ? "on" : ""),
  read: () => ({ value: true }),
  say: (value) => (value ? "Yes" : "No"),
};

/** The option "" leaves the key out. After a colon, an option's words explain it. */
export function choice(options: Readonly<Record<string, string>>): Kind {
  const flags = new Map([
    ["true", true],
    ["false", false],
  ]);
  return {
    control: "select",
    options,
    show: String,
    read: (text) => ({ value: flags.get(text) ?? text }),
    say: (value) => options[String(value)]?.split(":")[0] ?? String(value),
  };
}

export function namesIn(value: unknown): string[] {
  return [value].flat().map(String);
}

/** One name to a line, since a SKU or a tag may hold a comma. */
export const NAMES: Kind = {
  control: "lines",
  show: (value) => namesIn(value).join("\n"),
  read: (text) => ({
    value: [...new Set(text.split("\n").map((line) => line.trim()))].filter(Boolean),
  }),
  say(value) {
    const names = namesIn(value);
    const more = names.length > NAMES_SAID ? ` and ${names.length - NAMES_SAID} more` : "";
    return names.slice(0, NAMES_SAID).join(", ") + more;
  },
};

export const MARKETS: Kind = {
  ...NAMES,
  control: "text",
  show: (value) => namesIn(value).join(", "),
  read: (text) => ({
    value: text
      .toUpperCase()
      .split(/[\s,;]+/)
      .filter(Boolean),
  }),
};

export const AGENTS: Kind = {
  ...NAMES,
  read: (text) => ({
    value: text.split(/\s+/).map((agent) => (agent.includes("://") ? agent : `https://${agent}`)),
  }),
};
