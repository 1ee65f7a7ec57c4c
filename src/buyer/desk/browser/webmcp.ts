import type { PageTool } from "../state.js";
import { post } from "./api.js";

interface ModelContext {
  registerTool(tool: object): Promise<void>;
}

let isRegistered = false;

/** Offers the server's tools to the browser's own agent, if it has one. */
export async function registerTools(tools: readonly PageTool[]): Promise<void> {
  const { modelContext } = document as { modelContext?: ModelContext };
  if (!modelContext || isRegistered) return;
  isRegistered = true;
  for (const { readOnly, ...tool } of tools) {
    const annotations = {
      readOnlyHint: readOnly,
      untrustedContentHint: true,
      consequentialHint: tool.name === "accept_offer",
    };
    const execute = (input: unknown): Promise<unknown> => post(`tools/${tool.name}`, input);
    await modelContext.registerTool({ ...tool, annotations, execute });
  }
}
