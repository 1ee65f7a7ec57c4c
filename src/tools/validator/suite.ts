import type { JWK } from "jose";
import { z } from "zod";

// The shape of the files in conformance/. Its README says what each key means.

export const DOORS = ["http", "mcp"] as const;
export type DoorName = (typeof DOORS)[number];

export const AGENT_OPERATIONS = [
  "list_products",
  "request_offer",
  "get_offer",
  "counter_offer",
  "accept_offer",
  "reject_offer",
  "expire_offer",
] as const;
const MERCHANT_OPERATIONS = ["hold", "confirm", "release", "approve", "decline"] as const;
const Operation = z.enum([...AGENT_OPERATIONS, ...MERCHANT_OPERATIONS, "fetch", "list_tools"]);
export type Operation = z.infer<typeof Operation>;

const Need = z.enum([
  "product",
  "second_product",
  "identity",
  "offers",
  "counters",
  "accept",
  "merchant",
  "other_agent",
  "floors",
  "wait",
  "mcp",
  "delivery_window",
  "review",
  "fixture",
  "outage",
]);
export type Need = z.infer<typeof Need>;

const RequirementId = z.string().regex(/^[A-Z]+-\d+$/);
const Fields = z.record(z.string(), z.unknown());

const Signing = z.strictObject({
  components: z.array(z.string()).optional(),
  agent_form: z.enum(["dictionary", "string"]).optional(),
  nonce: z.string().nullable().optional(),
  created: z.int().optional(),
  expires: z.int().optional(),
  key: z.enum(["unknown", "p256", "rsa"]).optional(),
  made_for: z.enum(["another_body", "another_host", "another_path"]).optional(),
  after_a_bad_one: z.boolean().optional(),
});
export type Signing = z.infer<typeof Signing>;

const Step = z.strictObject({
  do: Operation,
  as: z.string().optional(),
  on: z.string().optional(),
  message: Fields.optional(),
  raw: z.string().optional(),
  method: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  by: z.enum(["agent", "other_agent", "unreachable_agent", "nobody"]).optional(),
  signature: Signing.optional(),
  door: z.enum(DOORS).optional(),
  copies: z.int().min(2).optional(),
  impatient: z.boolean().optional(),
  until: Fields.optional(),
  expect: z.record(RequirementId, Fields).optional(),
  together: z.record(RequirementId, Fields).optional(),
});

const Send = Step.extend({ meanwhile: z.array(Step).optional() });
export type Send = z.infer<typeof Send>;

export const Case = z.strictObject({
  id: z.string().regex(/^[a-z0-9-]+$/),
  title: z.string(),
  needs: z.array(Need).default([]),
  doors: z.array(z.enum(DOORS)).default([...DOORS]),
  each_product: z.boolean().optional(),
  covers: z.array(RequirementId).default([]),
  steps: z.array(Send).min(1),
  wait_until: z.union([z.string(), Fields]).optional(),
  afterwards: z.array(Send).default([]),
});
export type Case = z.infer<typeof Case>;

export const StorePromise = z.strictObject({
  id: z.string(),
  title: z.string(),
  rests_on: z.array(RequirementId).min(1),
  also: z.array(RequirementId).default([]),
});
export type StorePromise = z.infer<typeof StorePromise>;

export interface Identity {
  readonly key: JWK;
  readonly agent: string;
}

export interface Suite {
  readonly cases: readonly Case[];
  readonly promises: readonly StorePromise[];
  /** The fixture's published keys. `p256` and `rsa` are further keys of its first agent. */
  readonly keys: Readonly<Record<"agent" | "other_agent" | "p256" | "rsa", Identity>>;
}

export function stepsOf({ steps, afterwards }: Case): Send[] {
  return [...steps, ...afterwards].flatMap((step) => [step, ...(step.meanwhile ?? [])]);
}

export function requirementsOf(each: Case): string[] {
  const expected = stepsOf(each).flatMap(({ expect, together }) =>
    Object.keys({ ...expect, ...together }),
  );
  return [...new Set([...expected, ...each.covers])];
}
