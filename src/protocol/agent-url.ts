export const DIRECTORY_PATH = "/.well-known/http-message-signatures-directory";

const MAX_LENGTH = 512;

/**
 * An agent's identity is the URL of its key directory. A bare origin stands for the well-known
 * directory there, so every spelling gives one agent. Undefined if the text cannot name one.
 */
export function agentIdentity(text: string): string | undefined {
  if (text.length > MAX_LENGTH || /[?#]/.test(text) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  url.hostname = url.hostname.replace(/\.$/, "");
  const identity = url.origin + (url.pathname === "/" ? DIRECTORY_PATH : url.pathname);
  // Percent-encoding lengthens a path, and a merchant must be able to block an agent by this text.
  return identity.length <= MAX_LENGTH ? identity : undefined;
}

/** The shortest spelling of an identity, for people and for proofs. */
export function agentName(identity: string): string {
  const pathAt = identity.indexOf("/", identity.indexOf("//") + 2);
  return identity.slice(pathAt) === DIRECTORY_PATH ? identity.slice(0, pathAt) : identity;
}
