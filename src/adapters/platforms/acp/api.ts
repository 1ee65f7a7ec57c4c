import { z } from "zod";
import { headerSecret } from "../../../lib/secrets.js";
import type { PlatformServices } from "../common/platform.js";
import { callJson, fetchDiscovery, urlUnder } from "../sessions/http.js";
import {
  chooseVersion,
  readDocument,
  type Session,
  type SessionApi,
  SessionDocument,
  Version,
  WebUrl,
} from "../sessions/session.js";

/** Discounts arrived in the first of these. */
export const ACP_VERSIONS = ["2026-01-30", "2026-04-17"] as const;
export const ACP_KEY = "ACP_API_KEY";

const Discovery = z.object({
  protocol: z.object({ version: Version, supported_versions: z.array(Version).default([]) }),
  api_base_url: WebUrl,
  transports: z.array(z.string()).optional(),
  capabilities: z
    .object({
      extensions: z.array(z.union([z.string(), z.object({ name: z.string() })])).optional(),
      supported_currencies: z.array(z.string()).optional(),
    })
    .prefault({}),
});

/** Reads the shop's discovery document, and gives the API that it describes. */
export async function discoverAcp(
  shopUrl: string,
  { fetch, secrets, config }: PlatformServices,
  signal: AbortSignal,
): Promise<SessionApi> {
  const key = headerSecret(secrets, ACP_KEY);
  if (!key) throw new Error(`Set ${ACP_KEY} to the shop's API key.`);
  const document = await fetchDiscovery(fetch, `${shopUrl}/.well-known/acp.json`, signal);
  const discovery = readDocument(Discovery, document, "discovery document");
  assertSupported(discovery, config.store.currency);
  const { protocol, api_base_url: endpoint } = discovery;
  const version = chooseVersion(ACP_VERSIONS, [
    ...new Set([protocol.version, ...protocol.supported_versions]),
  ]);

  async function call(
    path: string[],
    signal: AbortSignal,
    post?: { key: string; body: object },
  ): Promise<Session> {
    const headers = {
      Authorization: `Bearer ${key}`,
      "API-Version": version,
      ...(post && { "Idempotency-Key": post.key }),
    };
    const url = urlUnder(endpoint, "checkout_sessions", ...path);
    const answer = await callJson(fetch, { url, headers, body: post?.body, signal });
    return readDocument(SessionDocument, answer, "session");
  }

  return {
    version,
    endpoint,
    transport: "REST",
    create: (request, signal) =>
      call([], signal, {
        key: request.idempotencyKey,
        body: {
          // ACP's examples send `quantity` and its schema omits it, so the session is checked for it.
          line_items: request.items,
          currency: request.currency.toLowerCase(),
          capabilities: { extensions: ["discount"] },
          discounts: { codes: [request.code] },
          metadata: { agent_offer_id: request.offerId, buyer_reference: request.buyerReference },
        },
      }),
    read: (id, signal) => call([id], signal),
    // A fresh key each time, or the shop would replay one refusal for ever.
    cancel: (id, signal) => call([id, "cancel"], signal, { key: crypto.randomUUID(), body: {} }),
  };
}

/** Each list is optional. A shop that leaves one out is given the benefit of the doubt. */
function assertSupported(
  { transports, capabilities }: z.output<typeof Discovery>,
  currency: string,
): void {
  if (transports && !transports.includes("rest")) throw new Error("The shop has no REST API.");
  const extensions = capabilities.extensions?.map((it) => (typeof it === "string" ? it : it.name));
  if (extensions && !extensions.some((name) => /^discount(@|$)/.test(name))) {
    throw new Error("The shop lacks the discount extension, so a session cannot carry a code.");
  }
  if (capabilities.supported_currencies?.every((code) => code.toUpperCase() !== currency)) {
    throw new Error(`The shop does not sell in ${currency}.`);
  }
}
