import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  type Tool as ListedTool,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { errorText } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import { MINUTE } from "../../lib/time.js";
import { VERSION } from "../../protocol/constants.js";
import { answerOf } from "./approval-tools.js";
import { applyReply, canElicit, question } from "./elicitation.js";
import { resultFor, runTool, type Shopper, TOOLS, type ToolResult, toResult } from "./tools.js";

/** After this the model is given the link, in case the host never showed its dialog. */
export const DIALOG_MS = 2 * MINUTE;

const INSTRUCTIONS =
  "You haggle with stores for a person: search_products, negotiate, request_approval, accept_offer. Only the person approves: show them any link to do so, never open it yourself, and never ask them for a code.";

const FAILED = { error: { code: "unavailable", message: "Make the same call again shortly." } };

/** Shows a dialog on a revision before 2026, and gives the host's reply. */
export type Elicit = (
  params: ElicitRequestFormParams,
  context: ServerContext,
  server: Server,
) => Promise<unknown>;

export interface BuyerServerOptions {
  /** Whose call this is, and fields to add to its result. It may throw a DeclinedError. */
  identify(args: Record<string, unknown>): { shopper: Shopper; adds?: object };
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

  /** The tool's result, with the person's answer if their host can ask them. */
  async function call(
    shopper: Shopper,
    name: string,
    args: unknown,
    context: ServerContext,
  ): Promise<ToolResult | InputRequiredResult> {
    const { envelope, inputResponses, requestState, signal } = context.mcpReq;
    const takesInput = canElicit(Reflect.get(envelope ?? {}, CLIENT_CAPABILITIES_META_KEY));
    const answered = (id: string, reply: unknown): Promise<ToolResult> =>
      resultFor(shopper, () =>
        shopper.use(async (purchase) => {
          await applyReply(purchase, id, reply);
          return answerOf(purchase);
        }),
      );
    // The state is the request's id. It needs no signature, since only the host's reply counts.
    const asked = requestState();
    if (takesInput && typeof asked === "string") return answered(asked, inputResponses?.approval);

    const before = shopper.read().pending?.id;
    const result = await runTool(shopper, name, args, signal);
    const purchase = shopper.read();
    const id = purchase.pending?.id;
    const isAsking = id !== before || name === "request_approval";
    const params = isAsking && "status" in result && question(purchase);
    if (!id || !params || result.status !== "needs_approval") return result;
    if (takesInput) {
      const inputRequests = { approval: inputRequired.elicit(params) };
      return inputRequired({ inputRequests, requestState: id });
    }
    const elicit = options.elicit ?? (canElicit(server.getClientCapabilities()) && elicitInput);
    if (!elicit) return result;
    const reply = shopper.whileWaiting(() => elicit(params, context, server));
    return answered(id, await reply.catch(() => undefined));
  }

  server.setRequestHandler("tools/list", () => ({ tools: listTools(sharedArguments) }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const { name, arguments: args = {} } = params;
    try {
      const result = await toResult(async () => {
        const { shopper, adds } = identify(args);
        const made = await call(shopper, name, args, context);
        return "inputRequests" in made ? made : { ...made, ...adds };
      });
      return "inputRequests" in result ? (result as InputRequiredResult) : asContent(result);
    } catch (error) {
      // The SDK would pass the exception's text on to the caller.
      log("error", "request_failed", { route: name, cause: errorText(error) });
      return asContent(FAILED);
    }
  });
  return server;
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
