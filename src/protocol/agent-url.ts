export const DIRECTORY_PATH = "/.well-known/http-message-signatures-directory";

/**
 * An agent's identity is the URL of its key directory. A bare origin stands for the well-known
 * directory there, so every spelling gives one agent. Undefined if the text cannot name one.
 */
export function agentIdentity(text: string): string | undefined {
  if (text.length > 512 || /[?#]/.test(text) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  url.hostname = url.hostname.replace(/\.$/, "");
  return url.origin + (url.pathname === "/" ? DIRECTORY_PATH : url.pathname);
}

/** The shortest spelling of an identity, for people and for proofs. */
export function agentName(identity: string): string {
  const pathAt = identity.indexOf("/", identity.indexOf("//") + 2);
  return identity.slice(pathAt) === DIRECTORY_PATH ? identity.slice(0, pathAt) : identity;
}
