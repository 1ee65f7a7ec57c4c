/** Bounds what a call can cost. It leaves room for a model that reasons before it answers. */
export const MAX_OUTPUT_TOKENS = 1000;

export interface Prompt {
  readonly instructions: string;
  readonly input: string;
  /** The JSON Schema of the answer. */
  readonly schema: Record<string, unknown>;
}

/** Makes one call, with no retry, and returns the model's text. Nothing in that is to be trusted. */
export type LanguageModel = (prompt: Prompt, signal: AbortSignal) => Promise<string>;
