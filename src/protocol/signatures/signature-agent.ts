import { type InnerList, type Item, Token } from "structured-headers";
import { memoize } from "../../lib/memoize.js";
import { agentIdentity, DIRECTORY_PATH } from "../agent-url.js";
import { ok, type Result } from "../problems.js";
import { dictionaryOf, invalid, malformed, type Signature } from "./signature-headers.js";

const FORM = 'Signature-Agent must be a quoted URL, or a dictionary such as sig1="https://…".';

/** An agent sends the same header every time. */
const agentsIn = memoize(250, (header): ReadonlyMap<string, Result<string>> | undefined => {
  const members = dictionaryOf(header);
  return members && new Map([...members].map(([key, member]) => [key, identityOf(member)]));
});

/** Every identity that a signature could claim with this header. */
export function namedAgents(header: string): string[] {
  const members = agentsIn(header.startsWith('"') ? `lone=${header}` : header);
  return [...(members?.values() ?? [])].flatMap((agent) => (agent.ok ? [agent.value] : []));
}

/** The identity that a signature claims. It can only be one that the signature covers. */
export function claimedAgent({ label, input }: Signature, header: string | null): Result<string> {
  if (!header) return invalid("Send Signature-Agent with the URL of your keys, and cover it.");
  // The older form, a lone string, reads as a dictionary of one member.
  const lone = header.startsWith('"');
  const members = agentsIn(lone ? `${label}=${header}` : header);
  if (!members || (lone && members.size > 1)) return malformed(FORM);

  const covered = new Set<unknown>();
  for (const [name, parameters] of input[0]) {
    if (name !== "signature-agent") continue;
    if (parameters.has("key")) covered.add(parameters.get("key"));
    else for (const key of members.keys()) covered.add(key);
  }
  if (covered.size === 0) return invalid('The signature must cover "signature-agent".');
  // A proxy may rename a label, but not the member's key, which is signed.
  const key = covered.has(label) || covered.size > 1 ? label : [...covered][0];
  const member = typeof key === "string" && covered.has(key) ? members.get(key) : undefined;
  if (!member) return invalid(`The signature must cover the Signature-Agent member ${label}.`);
  return member;
}

function identityOf([url, parameters]: Item | InnerList): Result<string> {
  if (typeof url !== "string") return malformed(FORM);
  const agent = agentIdentity(url);
  if (!agent) {
    return invalid(
      "Signature-Agent must be an https URL of at most 512 characters, with no query or password.",
    );
  }
  if (parameters.size === 0) return ok(agent);
  const sent = parameters.get("type");
  const type = sent instanceof Token ? sent.toString() : sent;
  const known = type === "jwks_uri" || (type === "directory" && agent.endsWith(DIRECTORY_PATH));
  if (known && parameters.size === 1) return ok(agent);
  return invalid(
    "Signature-Agent may have no parameter but type=jwks_uri, or type=directory on an origin.",
  );
}
