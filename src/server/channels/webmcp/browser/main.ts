// Runs in the shop's page. It registers the tools with the browser, and each calls its HTTP route.
import { mendArguments } from "../../../../lib/tool-arguments.js";
import type { InputSchema, ScriptSettings, WebMcpTool } from "../settings.js";

/** The gateway wraps this script in a function that takes the settings. */
declare const settings: ScriptSettings;

interface ModelContext {
  registerTool(tool: object, options: { exposedTo?: readonly string[] }): Promise<void>;
}

const { modelContext } = document as { modelContext?: ModelContext };
if (modelContext) void registerTools(modelContext, settings);

async function registerTools(
  context: ModelContext,
  { tools, exposedTo }: ScriptSettings,
): Promise<void> {
  for (const tool of tools) {
    const { method: _method, url: _url, ...description } = tool;
    const execute = (input: unknown, options?: { signal?: AbortSignal }): Promise<unknown> =>
      callTool(tool, mendArguments(input, tool.inputSchema), options?.signal);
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

/** Refusals are returned as data, because a browser drops the message of whatever a tool throws. */
async function callTool(tool: WebMcpTool, input: unknown, signal?: AbortSignal): Promise<unknown> {
  const errors = inputErrors(input, tool.inputSchema);
  if (errors.length > 0) {
    const detail = errors.map(({ field, message }) => `${field}: ${message}`).join("; ");
    return { status: 400, code: "invalid_message", detail, errors };
  }
  try {
    const request = await toRequest(tool, input as Record<string, unknown>);
    return await (await fetch(request, { signal })).json();
  } catch {
    return { status: 503, code: "unavailable", detail: "The store did not answer. Try again." };
  }
}

async function toRequest(tool: WebMcpTool, input: Record<string, unknown>): Promise<Request> {
  const url = tool.url.replace("{offer_id}", String(input.offer_id));
  const fields = Object.keys(tool.inputSchema.properties ?? {})
    .filter((name) => name !== "offer_id" && input[name] !== undefined)
    .map((name) => [name, input[name]] as const);
  if (tool.method === "GET") {
    const query = String(new URLSearchParams(fields.map(([name, value]) => [name, `${value}`])));
    return new Request(query ? `${url}?${query}` : url);
  }
  // A call on an offer takes its message id from its content, so that a model's retry is a replay.
  const takesOffer = url !== tool.url;
  const id = takesOffer ? await sha256Hex(url + JSON.stringify(fields)) : crypto.randomUUID();
  return new Request(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...Object.fromEntries(fields), id }),
  });
}

async function sha256Hex(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Browsers do not check a tool's input against its schema. */
function inputErrors(input: unknown, { properties = {}, required = [] }: InputSchema) {
  if (!isOfType(input, "object")) return [{ field: "input", message: "must be an object" }];
  const fields = input as Record<string, unknown>;
  return Object.entries(properties).flatMap(([field, schema]) => {
    const value = fields[field];
    const type = typeof schema === "object" ? schema.type : undefined;
    if (value === undefined) {
      return required.includes(field) ? [{ field, message: "is required" }] : [];
    }
    if (typeof type === "string" && !isOfType(value, type)) {
      return [{ field, message: `must be of type ${type}` }];
    }
    // The id becomes part of a path, where ".." would lead to another route.
    if (field === "offer_id" && !/^[\w-]{1,128}$/.test(String(value))) {
      return [{ field, message: "must be the offer_id of an Offer" }];
    }
    return [];
  });
}

function isOfType(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  return (Array.isArray(value) ? "array" : value === null ? "null" : typeof value) === type;
}
