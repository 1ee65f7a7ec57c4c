import {
  type CallToolRequest,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  isInputRequiredResult,
  type Tool as ListedTool,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { errorText } from "../../lib/errors.js";
import { jsonIn } from "../../lib/json.js";
import type { Log } from "../../lib/log.js";
import { MINUTE } from "../../lib/time.js";
import { VERSION } from "../../protocol/constants.js";
import { answerOf, WAIT_TOOL } from "./approval-tools.js";
import { applyReply, canElicit, question } from "./elicitation.js";
import { resultFor, runTool, type Shopper, TOOLS, type ToolResult, toResult } from "./tools.js";

/** After this the model is given the link, in case the host never showed its dialog. */
export const DIALOG_MS = 2 * MINUTE;

const INSTRUCTIONS =
  "You haggle with stores for a person: search_products, negotiate, request_approval, accept_offer. Only the person approves: show them any link to do so, never open it yourself, and never ask them for a code.";

/** What a host sends back with a reply. It needs no signature, since it grants nothing. */
const Asked = z.object({
  id: z.string(),
  adds: z.object({ visitor: z.string() }).partial().optional(),
});

const FAILED = { error: { code: "unavailable", message: "Make the same call again shortly." } };

/** Shows a dialog on a revision before 2026, and gives the host's reply. */
export type Elicit = (
  params: ElicitRequestFormParams,
  context: ServerContext,
  server: Server,
) => Promise<unknown>;

interface Identified {
  readonly shopper: Shopper;
  /** Fields for the result, which name the same shopper as arguments of a later call. */
  readonly adds?: object;
}

export interface BuyerServerOptions {
  /** Says whose call this is. It may throw a DeclinedError. */
  identify(args: Record<string, unknown>): Identified;
  /** Arguments that every tool takes, as JSON Schema. */
  readonly sharedArguments?: Record<string, object>;
  /** For a server that has not seen `initialize`, and whose host takes dialogs. */
  readonly elicit?: Elicit;
  readonly log: Log;
}

/** The buyer's tools for an MCP host. */
export function createBuyerMcpServer(options: BuyerServerOptions): Server {
  const { identify, sharedArguments, log } = options;
  const server = new Server(
    { name: "agent-offers-buyer", version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );

  /** Puts the request that waits to the person, if their host can show a dialog. */
  async function ask(
    { shopper, adds }: Identified,
    context: ServerContext,
  ): Promise<ToolResult | InputRequiredResult | undefined> {
    const purchase = shopper.read();
    const [id, params] = [purchase.pending?.id, question(purchase)];
    if (!id || !params) return undefined;
    if (takesInputRequests(context)) {
      const inputRequests = { approval: inputRequired.elicit(params) };
      return inputRequired({ inputRequests, requestState: JSON.stringify({ id, adds }) });
    }
    const elicit = options.elicit ?? (canElicit(server.getClientCapabilities()) && elicitInput);
    if (!elicit) return undefined;
    const reply = shopper.whileWaiting(() => elicit(params, context, server));
    return answered(shopper, id, await reply.catch(() => undefined));
  }

  async function call(
    { name, arguments: args = {} }: CallToolRequest["params"],
    context: ServerContext,
  ): Promise<ToolResult | InputRequiredResult> {
    const { inputResponses, requestState, signal } = context.mcpReq;
    const { data: asked } = Asked.safeParse(jsonIn(String(requestState())));
    if (asked && takesInputRequests(context)) {
      const { shopper } = identify({ ...args, ...asked.adds });
      return { ...(await answered(shopper, asked.id, inputResponses?.approval)), ...asked.adds };
    }
    const identified = identify(args);
    const { shopper, adds } = identified;
    const result = await runTool(shopper, name, args, signal);
    // A tool that only waits does not ask again.
    const asks = "status" in result && result.status === "needs_approval" && name !== WAIT_TOOL;
    const final = (asks && (await ask(identified, context))) || result;
    return isInputRequiredResult(final) ? final : { ...final, ...adds };
  }

  server.setRequestHandler("tools/list", () => ({ tools: listTools(sharedArguments) }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    try {
      const result = await toResult(() => call(params, context));
      return isInputRequiredResult(result) ? result : asContent(result);
    } catch (error) {
      // The SDK would pass the exception's text on to the caller.
      log("error", "request_failed", { route: params.name, cause: errorText(error) });
      return asContent(FAILED);
    }
  });
  return server;
}

/** From 2026 a dialog is a kind of result, and the host makes the call again with the reply. */
function takesInputRequests({ mcpReq }: ServerContext): boolean {
  return canElicit(Reflect.get(mcpReq.envelope ?? {}, CLIENT_CAPABILITIES_META_KEY));
}

function answered(shopper: Shopper, id: string, reply: unknown): Promise<ToolResult> {
  return resultFor(shopper, () =>
    shopper.use(async (purchase) => {
      await applyReply(purchase, id, reply);
      return answerOf(purchase);
    }),
  );
}

const elicitInput: Elicit = (params, { mcpReq }) =>
  mcpReq.elicitInput(params, { timeout: DIALOG_MS, signal: mcpReq.signal });

function asContent(result: ToolResult): CallToolResult {
  const text = JSON.stringify(result);
  return {
    content: [{ type: "text", text }],
    structuredContent: JSON.parse(text),
    isError: "error" in result,
  };
}

/** Built on first use, to keep the conversion of schemas out of start-up. */
let toolList: ListedTool[] | undefined;

function listTools(shared?: object): ListedTool[] {
  toolList ??= TOOLS.map(({ name, description, input, readOnly = false }) => {
    // Clients that know only draft 7 refuse a newer `$schema`.
    const { $schema: _, ...inputSchema } = z.toJSONSchema(input, { io: "input" });
    const annotations = { readOnlyHint: readOnly, destructiveHint: name === "accept_offer" };
    return { name, description, inputSchema, annotations } as ListedTool;
  });
  return toolList.map(({ inputSchema, ...tool }) => ({
    ...tool,
    inputSchema: { ...inputSchema, properties: { ...inputSchema.properties, ...shared } },
  }));
}
