// Calls to the desk's server, from the page itself and from a WebMCP agent.
import type { ToolResult } from "../../mcp/tools.js";
import type { DeskState, PageTool } from "../routes.js";

type Listener = (state: DeskState | undefined) => Promise<void>;

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): Promise<void>;
}

const registered = new Map<string, AbortController>();
let listener: Listener | undefined;
let latest = Promise.resolve();

export function onRefresh(show: Listener): void {
  listener = show;
}

/** One at a time, so that an older state never replaces a newer one. */
export function refresh(): Promise<void> {
  const read = async (): Promise<void> => {
    const state = fetch("/state").then((response) => response.json());
    await listener?.(await state.catch(() => undefined));
  };
  latest = latest.then(read, read);
  return latest;
}

/** Resolves once the page and its tools show what the call changed. */
export async function post(path: string, body: unknown = {}): Promise<ToolResult> {
  const headers = { "content-type": "application/json" };
  const result = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) })
    .then((response) => response.json())
    .catch(() => ({ error: { code: "desk_unreachable", message: "The desk does not answer." } }));
  await refresh();
  return result;
}

/** Registers the server's present tools with WebMCP, and removes the rest. */
export async function syncWebMcpTools(tools: readonly PageTool[]): Promise<void> {
  const { modelContext } = document as { modelContext?: ModelContext };
  if (!modelContext) return;
  for (const [name, registration] of registered) {
    if (tools.some((tool) => tool.name === name)) continue;
    registration.abort();
    registered.delete(name);
  }
  for (const { readOnly, ...tool } of tools) {
    if (registered.has(tool.name)) continue;
    const registration = new AbortController();
    registered.set(tool.name, registration);
    const annotations = {
      readOnlyHint: readOnly,
      untrustedContentHint: true,
      consequentialHint: tool.name === "accept_offer",
    };
    const execute = (input: unknown): Promise<unknown> => post(`/tools/${tool.name}`, input);
    await modelContext.registerTool({ ...tool, annotations, execute }, registration);
  }
}
