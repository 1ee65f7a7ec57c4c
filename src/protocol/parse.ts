import { z } from "zod";
import { VERSION } from "./constants.js";
import { ok, type Refusal, type Result, refuse } from "./problems.js";

const MAX_FAULTS = 20;

export interface FieldFault {
  readonly field: string;
  readonly message: string;
}

export function invalidMessage(faults: readonly FieldFault[]): Refusal {
  const errors = faults.slice(0, MAX_FAULTS);
  const list = errors.map(({ field, message }) => `${field}: ${message}`).join("; ");
  return refuse("invalid_message", `${list}. Correct this and send it again.`, { errors });
}

/** Zod's own words for an absent field are "expected string, received undefined". */
export function sayRequired(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.input === undefined ? "is required" : undefined;
}

/** Checks outside input, and names each field that is wrong. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): Result<T> {
  const parsed = schema.safeParse(input, { error: sayRequired });
  if (parsed.success) return ok(parsed.data);
  return invalidMessage(
    parsed.error.issues.slice(0, MAX_FAULTS).map(({ path, message }) => ({
      field: z.core.toDotPath(path) || "body",
      message,
    })),
  );
}

/** The version comes first, because another version's fields may mean something else. */
export function parseMessage<T>(schema: z.ZodType<T>, input: unknown): Result<T> {
  const version = (input as { version?: unknown } | null | undefined)?.version;
  if (typeof version === "string" && version !== VERSION) {
    return refuse(
      "unsupported_version",
      `This store speaks version "${VERSION}". Send that, or no version.`,
    );
  }
  return parseInput(schema, input);
}
