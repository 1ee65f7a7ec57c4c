import type { Settings } from "../settings.js";
import { call } from "./call.js";

/** The gateway wraps this script in a function that takes the settings. */
declare const settings: Settings;

interface ModelContext {
  registerTool(tool: object, options: { exposedTo?: readonly string[] }): Promise<void>;
}

async function register(context: ModelContext, { tools, exposedTo }: Settings): Promise<void> {
  for (const tool of tools) {
    const { method: _method, url: _url, ...description } = tool;
    const execute = (input: unknown, options?: { signal?: AbortSignal }): Promise<unknown> =>
      call(tool, input ?? {}, options?.signal);
    try {
      await context.registerTool(
        { ...description, execute },
        exposedTo.length > 0 ? { exposedTo } : {},
      );
    } catch (error) {
      // The shop may have a tool of this name already. The others are still of use.
      console.warn(`agent-offers could not register ${tool.name}:`, error);
    }
  }
}

const { modelContext } = document as { modelContext?: ModelContext };
if (modelContext) void register(modelContext, settings);
