import type { PageTool } from "../routes.js";
import { post } from "./api.js";

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): Promise<void>;
}

const registered = new Map<string, AbortController>();

/** Makes the page's WebMCP tools those that the server has now. Each is a thin call to it. */
export async function offerTools(tools: readonly PageTool[]): Promise<void> {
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
