import { z } from "zod";
import { headerSecret } from "../../../lib/secrets.js";
import type { PlatformContext } from "../common/platform.js";
import { type Call, callJson, ShopRefusal, under } from "../sessions/http.js";
import type { Session, SessionApi } from "../sessions/session.js";
import { Objection, readDocument, SessionDocument } from "../sessions/wire.js";
import { findService } from "./discovery.js";
import { mcpTools } from "./mcp.js";
import { profileUrl } from "./profile.js";

export const UCP_KEY = "UCP_API_KEY";

/** One operation, in the parts that either transport needs. */
interface Operation {
  readonly tool: string;
  readonly path: readonly string[];
  readonly id?: string;
  readonly checkout?: object;
  /** Every operation that changes something has one. */
  readonly key?: string;
}

type Transport = (operation: Operation, signal: AbortSignal) => Promise<unknown>;

interface Connection {
  readonly send: typeof fetch;
  readonly endpoint: string;
  readonly profile: string;
  readonly headers: Call["headers"];
}

function rest({ send, endpoint, headers }: Connection): Transport {
  return ({ path, checkout, key }, signal) =>
    callJson(send, {
      url: under(endpoint, "checkout-sessions", ...path),
      headers: {
        ...headers,
        "Request-Id": crypto.randomUUID(),
        ...(key && { "Idempotency-Key": key }),
      },
      body: key && (checkout ?? {}),
      signal,
    });
}

function mcp({ send, endpoint, profile, headers }: Connection): Transport {
  const callTool = mcpTools(send, endpoint, headers);
  return ({ tool, id, checkout, key }, signal) => {
    const meta = { "ucp-agent": { profile }, "idempotency-key": key };
    return callTool(tool, { meta, id, checkout }, signal);
  };
}

/** UCP reports a failure of the business, such as a sold-out item, with HTTP 200 and no session. */
const Failure = z.object({
  id: z.undefined().optional(),
  ucp: z.object({ status: z.literal("error") }),
  messages: z.array(z.object({ code: Objection.optional().catch(undefined) })).default([]),
});

function sessionOf(answer: unknown): Session {
  const failure = Failure.safeParse(answer).data;
  if (!failure) return readDocument(SessionDocument, answer, "session");
  const code = failure.messages[0]?.code;
  throw new ShopRefusal(code?.endsWith("not_found") ? 404 : 422, code);
}

export async function discoverUcp(
  shopUrl: string,
  { fetch: send, secrets, config }: PlatformContext,
  signal: AbortSignal,
): Promise<SessionApi> {
  const key = headerSecret(secrets, UCP_KEY);
  const { version, transport, endpoint } = await findService(send, shopUrl, signal);
  const profile = profileUrl(config.store, version);
  const headers = {
    "UCP-Agent": `profile="${profile}"`,
    // A shop may take either header, and its profile does not say which.
    ...(key && { Authorization: `Bearer ${key}`, "X-API-Key": key }),
  };
  const perform = { rest, mcp }[transport]({ send, endpoint, profile, headers });
  const call = async (operation: Operation, signal: AbortSignal): Promise<Session> =>
    sessionOf(await perform(operation, signal));
  return {
    version,
    endpoint,
    transport: transport.toUpperCase(),
    create: ({ items, code, idempotencyKey }, signal) => {
      const checkout = {
        line_items: items.map(({ id, quantity }) => ({ item: { id }, quantity })),
        discounts: { codes: [code] },
      };
      return call({ tool: "create_checkout", path: [], checkout, key: idempotencyKey }, signal);
    },
    read: (id, signal) => call({ tool: "get_checkout", path: [id], id }, signal),
    cancel: (id, signal) =>
      call({ tool: "cancel_checkout", path: [id, "cancel"], id, key: crypto.randomUUID() }, signal),
  };
}
