/** What the gateway tells the script. All of it is public. */
export interface ScriptSettings {
  readonly tools: readonly WebMcpTool[];
  readonly exposedTo: readonly string[];
}

/** One HTTP route, described as a tool. */
export interface WebMcpTool {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly inputSchema: InputSchema;
  readonly annotations: Readonly<Record<string, boolean>>;
  readonly method: "GET" | "POST";
  /** Absolute. `{offer_id}` is filled from the input. */
  readonly url: string;
}

/** The part of JSON Schema that the page checks. The gateway checks the rest. */
export interface InputSchema {
  readonly properties?: Readonly<Record<string, { readonly type?: unknown } | boolean>>;
  readonly required?: readonly string[];
}
