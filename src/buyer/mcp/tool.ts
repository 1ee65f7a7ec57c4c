// What a tool is, and the arguments that several share.
import { z } from "zod";
import { mendArguments } from "../../lib/tool-arguments.js";
import { parseInput } from "../../protocol/parse.js";
import { DeclinedError } from "../purchase/errors.js";
import type { Purchase } from "../purchase/purchase.js";

/** Hosts give up on a call after about a minute. */
const MAX_WAIT_SECONDS = 45;

export interface Tool<Input = unknown> {
  readonly name: string;
  readonly description: string;
  readonly input: z.ZodType<Input>;
  readonly readOnly?: boolean;
  /** How many seconds it first waits for the person to answer a request. */
  waits?(input: Input): number;
  run(purchase: Purchase, input: Input): object | Promise<object>;
}

export const Store = z.string().max(2048).describe("Such as https://shop.example.");
export const AtStore = z.object({ store: Store });

export function waitArgument(seconds: number): z.ZodType<number, number | undefined> {
  return z
    .number()
    .min(0)
    .default(seconds)
    .transform((asked) => Math.min(asked, MAX_WAIT_SECONDS))
    .describe(`Seconds to wait first for the person's answer, up to ${MAX_WAIT_SECONDS}.`);
}

export const WAIT_LONGEST = waitArgument(MAX_WAIT_SECONDS);

export function needsApproval(then: string): object {
  return {
    status: "needs_approval",
    message: `Nothing was sent. Show the person the link, where they answer. Then ${then}.`,
  };
}

export function validInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = parseInput(schema, input);
  if (parsed.ok) return parsed.value;
  throw new DeclinedError("invalid_input", parsed.problem.detail);
}

/** Infers the type of `run`'s input from the schema, and mends arguments before they are checked. */
export function tool<Input>(definition: Tool<Input>): Tool {
  let jsonSchema: object | undefined;
  const input = z.preprocess((sent) => {
    jsonSchema ??= z.toJSONSchema(definition.input, { io: "input" });
    return mendArguments(sent, jsonSchema);
  }, definition.input);
  return { ...definition, input };
}
