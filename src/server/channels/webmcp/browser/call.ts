import type { RouteTool } from "../settings.js";
import { faultsOf } from "./check.js";

/** Calls on an offer are named by their content, so that a model's retry spends no round. */
async function messageId(url: string, fields: object, onOffer: boolean): Promise<string> {
  if (!onOffer) return crypto.randomUUID();
  const content = new TextEncoder().encode(url + JSON.stringify(fields));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", content));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function toRequest(tool: RouteTool, input: Record<string, unknown>): Promise<Request> {
  const url = tool.url.replace("{offer_id}", String(input.offer_id));
  const fields = Object.keys(tool.inputSchema.properties ?? {})
    .filter((name) => name !== "offer_id" && input[name] !== undefined)
    .map((name) => [name, input[name]] as const);
  if (tool.method === "GET") {
    const query = String(new URLSearchParams(fields.map(([name, value]) => [name, `${value}`])));
    return new Request(query ? `${url}?${query}` : url);
  }
  const id = await messageId(url, fields, url !== tool.url);
  return new Request(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...Object.fromEntries(fields), id }),
  });
}

/** Refusals are returned as data, because a browser drops the message of whatever a tool throws. */
export async function call(
  tool: RouteTool,
  input: unknown,
  signal?: AbortSignal,
): Promise<unknown> {
  const errors = faultsOf(input, tool.inputSchema);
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
