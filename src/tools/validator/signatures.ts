import { type Clock, SECOND } from "../../lib/time.js";
import { generateAgentKey } from "../../protocol/signatures/keys.js";
import { createSigner, type Signer } from "../../protocol/signatures/sign.js";
import type { Call } from "./exchange.js";
import type { Identity, Signing, Suite } from "./suite.js";

export interface Outgoing {
  readonly method: string;
  readonly url: string;
  readonly body?: string;
}

/** The signature headers that a step asks for, sound or deliberately not. */
export type Sign = (
  call: Pick<Call, "by" | "signature">,
  request: Outgoing,
) => Promise<Record<string, string>>;

export function createSign(
  agents: Partial<Record<Call["by"], Identity>>,
  keys: Suite["keys"],
  now: Clock,
): Sign {
  const signers = new Map<string, Promise<Signer>>();

  function signerFor({ agent, key }: Identity, name: Signing["key"]): Promise<Signer> {
    async function create(): Promise<Signer> {
      if (name !== "unknown") return createSigner({ agent, key: name ? keys[name].key : key, now });
      return createSigner({ agent, key: (await generateAgentKey()).privateKey, now });
    }
    const signer = signers.get(`${agent} ${name}`) ?? create();
    signers.set(`${agent} ${name}`, signer);
    return signer;
  }

  return async ({ by, signature = {} }, request) => {
    const identity = agents[by];
    if (!identity) return {};
    const sign = await signerFor(identity, signature.key);
    const instant = (seconds: number | undefined): number | undefined =>
      seconds === undefined ? undefined : now() + seconds * SECOND;
    const headers = await sign(madeFor(request, signature.made_for), {
      components: signature.components,
      agentForm: signature.agent_form,
      nonce: signature.nonce,
      created: instant(signature.created),
      expires: instant(signature.expires),
    });
    if (!signature.after_a_bad_one) return headers;
    const bad = await sign(madeFor(request, "another_host"), { label: "bad" });
    for (const name of ["signature-agent", "signature-input", "signature"])
      headers[name] = `${bad[name]}, ${headers[name]}`;
    return headers;
  };
}

/** The request that is signed in place of the one that is sent. */
function madeFor(request: Outgoing, other: Signing["made_for"]): Outgoing {
  const url = new URL(request.url);
  if (other === "another_host") url.hostname = "elsewhere.example";
  if (other === "another_path") url.pathname += "/elsewhere";
  const body = other === "another_body" ? `${request.body} ` : request.body;
  return { method: request.method, url: url.href, body };
}
