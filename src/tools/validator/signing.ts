// Signs a request as its step asks: correctly, or with a defect that the store should notice.
import { type Clock, SECOND } from "../../lib/time.js";
import { generateAgentKey } from "../../protocol/signatures/keys.js";
import { createSigner, type Signer } from "../../protocol/signatures/sign.js";
import type { StoreRequest } from "./exchange.js";
import type { Agents, Identity, SignatureOptions, Suite } from "./suite.js";

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  readonly body?: string;
}

/** Returns the signature headers, or none for a sender that has no key. */
export type StepSigner = (
  request: StoreRequest,
  http: HttpRequest,
) => Promise<Record<string, string>>;

export function createStepSigner(agents: Agents, keys: Suite["keys"], now: Clock): StepSigner {
  const signers = new Map<string, Promise<Signer>>();

  async function create({ agent, key }: Identity, name: SignatureOptions["key"]): Promise<Signer> {
    if (name !== "unknown") return createSigner({ agent, key: name ? keys[name].key : key, now });
    return createSigner({ agent, key: (await generateAgentKey()).privateKey, now });
  }
  const fromNow = (seconds: number | undefined): number | undefined =>
    seconds === undefined ? undefined : now() + seconds * SECOND;

  return async ({ by, signature = {} }, http) => {
    const identity = agents[by];
    if (!identity) return {};
    const agent = identity.agent + (signature.agent_query ?? "");
    const cacheKey = `${agent} ${signature.key}`;
    const signer = signers.get(cacheKey) ?? create({ ...identity, agent }, signature.key);
    signers.set(cacheKey, signer);
    const sign = await signer;
    const headers = await sign(altered(http, signature.made_for), {
      // The runner has put the list in the place of a variable.
      components: signature.components as string[] | undefined,
      agentForm: signature.agent_form,
      nonce: signature.nonce,
      created: fromNow(signature.created),
      expires: fromNow(signature.expires),
    });
    if (!signature.after_a_bad_one) return headers;
    const bad = await sign(altered(http, "another_host"), { label: "bad" });
    for (const name of ["signature-agent", "signature-input", "signature"])
      headers[name] = `${bad[name]}, ${headers[name]}`;
    return headers;
  };
}

/** The request to sign in place of the one that is sent, so that the signature does not match. */
function altered(http: HttpRequest, change: SignatureOptions["made_for"]): HttpRequest {
  const url = new URL(http.url);
  if (change === "another_host") url.hostname = "elsewhere.example";
  if (change === "another_path") url.pathname += "/elsewhere";
  const body = change === "another_body" ? `${http.body} ` : http.body;
  return { method: http.method, url: url.href, body };
}
