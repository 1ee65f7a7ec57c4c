// The format of the files in conformance/, whose README says what each key means. The files call a
// channel a "door".
import type { JWK } from "jose";
import { z } from "zod";

const ChannelName = z.enum(["http", "mcp"]);
export type ChannelName = z.infer<typeof ChannelName>;

const Sender = z.enum(["agent", "other_agent", "unreachable_agent", "nobody"]);
export type Sender = z.infer<typeof Sender>;

export const AGENT_OPERATIONS = [
  "list_products",
  "request_offer",
  "get_offer",
  "counter_offer",
  "accept_offer",
  "reject_offer",
  "expire_offer",
] as const;
const MERCHANT_OPERATIONS = [
  "hold",
  "confirm",
  "release",
  "approve",
  "decline",
  "withdraw",
] as const;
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
  "gtin",
  "review",
  "currencies",
  "terms",
  "fixture",
  "outage",
]);
export type Need = z.infer<typeof Need>;

const RequirementId = z.string().regex(/^[A-Z]+-\d+$/);
const Fields = z.record(z.string(), z.unknown());

const SignatureOptions = z.strictObject({
  components: z.union([z.array(z.string()), z.literal("$store.identity.components")]).optional(),
  agent_query: z.string().startsWith("?").optional(),
  agent_form: z.enum(["dictionary", "string"]).optional(),
  nonce: z.string().nullable().optional(),
  created: z.int().optional(),
  expires: z.int().optional(),
  key: z.enum(["unknown", "p256", "rsa"]).optional(),
  made_for: z.enum(["another_body", "another_host", "another_path"]).optional(),
  after_a_bad_one: z.boolean().optional(),
});
export type SignatureOptions = z.infer<typeof SignatureOptions>;

const BaseStep = z.strictObject({
  do: Operation,
  as: z.string().optional(),
  on: z.string().optional(),
  message: Fields.optional(),
  raw: z.string().optional(),
  method: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  by: Sender.optional(),
  signature: SignatureOptions.optional(),
  door: ChannelName.optional(),
  copies: z.int().min(2).optional(),
  impatient: z.boolean().optional(),
  until: Fields.optional(),
  expect: z.record(RequirementId, Fields).optional(),
  together: z.record(RequirementId, Fields).optional(),
});

const Step = BaseStep.extend({ meanwhile: z.array(BaseStep).optional() });
export type Step = z.infer<typeof Step>;

export const TestCase = z.strictObject({
  id: z.string().regex(/^[a-z0-9-]+$/),
  title: z.string(),
  needs: z.array(Need).default([]),
  doors: z.array(ChannelName).default(ChannelName.options),
  each_product: z.boolean().optional(),
  covers: z.array(RequirementId).default([]),
  steps: z.array(Step).min(1),
  wait_until: z.union([z.string(), Fields]).optional(),
  afterwards: z.array(Step).default([]),
});
export type TestCase = z.infer<typeof TestCase>;

/** One of the specification's promises. It holds only if every requirement in `rests_on` does. */
export const StorePromise = z.strictObject({
  id: z.string(),
  title: z.string(),
  rests_on: z.array(RequirementId).min(1),
  also: z.array(RequirementId).default([]),
});
export type StorePromise = z.infer<typeof StorePromise>;

/** A private key, and the URL at which its public half is hosted. */
export interface Identity {
  readonly key: JWK;
  readonly agent: string;
}

/** The identity that each sender signs with. A sender that has none sends unsigned requests. */
export type Agents = Readonly<Partial<Record<Sender, Identity>>>;

export interface Suite {
  readonly cases: readonly TestCase[];
  readonly promises: readonly StorePromise[];
  /** The fixture's published keys. `p256` and `rsa` are further keys of its first agent. */
  readonly keys: Readonly<Record<"agent" | "other_agent" | "p256" | "rsa", Identity>>;
}

export function stepsOf({ steps, afterwards }: TestCase): Step[] {
  return [...steps, ...afterwards].flatMap((step) => [step, ...(step.meanwhile ?? [])]);
}

export function requirementsOf(testCase: TestCase): string[] {
  const expected = stepsOf(testCase).flatMap(({ expect, together }) =>
    Object.keys({ ...expect, ...together }),
  );
  return [...new Set([...expected, ...testCase.covers])];
}
