import { z } from "zod";
import { agentIdentity } from "../../protocol/agent-url.js";
import { LIMITS } from "../../protocol/constants.js";
import { identifier } from "../../protocol/fields.js";

/** A URL's parameters or a form's fields. One that is left blank counts as not given. */
export function fieldsOf(fields: URLSearchParams): Record<string, string> {
  const trimmed = [...fields].map(([name, value]) => [name, value.trim()] as const);
  return Object.fromEntries(trimmed.filter(([, value]) => value !== ""));
}

export function queryOf(url: string): Record<string, string> {
  return fieldsOf(new URL(url).searchParams);
}

/** An agent's identity from its URL as a person types it, often without the scheme. */
export function typedAgent(text: string): string | undefined {
  return agentIdentity(text.includes("://") ? text : `https://${text}`);
}

/** An agent's URL or host, as it was typed. `agentsMeant` finds who that is. */
export const AgentText = identifier(512).refine(
  typedAgent,
  "must be a host or a URL, such as agent.example",
);

export const Agent = AgentText.transform((text) => typedAgent(text) ?? z.NEVER);

export const Day = z.iso.date("must be a date such as 2027-01-04");

export const Month = z
  .string()
  .regex(/^2\d{3}-(0[1-9]|1[0-2])$/, "must be a month such as 2027-01");

export const Cursor = z.string().regex(/^[0-9a-v]{35,44}$/, "must be a next_cursor");

export function pageSize(usual: number): z.ZodType<number> {
  return z.coerce.number().int().min(1).max(LIMITS.pageSize).default(usual);
}
