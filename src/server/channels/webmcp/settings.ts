/** The part of JSON Schema that the page checks. The gateway checks the rest. */
export interface InputSchema {
  readonly properties?: Readonly<Record<string, { readonly type?: unknown } | boolean>>;
  readonly required?: readonly string[];
}

/** One HTTP route, described as a tool. */
export interface RouteTool {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly inputSchema: InputSchema;
  readonly annotations: Readonly<Record<string, boolean>>;
  readonly method: "GET" | "POST";
  /** Absolute. `{offer_id}` is filled from the input. */
  readonly url: string;
}

/** What the gateway tells the script. All of it is public. */
export interface Settings {
  readonly tools: readonly RouteTool[];
  readonly exposedTo: readonly string[];
}
