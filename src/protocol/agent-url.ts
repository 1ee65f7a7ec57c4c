export const DIRECTORY_PATH = "/.well-known/http-message-signatures-directory";

const MAX_LENGTH = 512;

/**
 * Where an agent's keys are fetched from. A bare origin stands for the well-known directory there,
 * so every spelling gives one URL. Undefined if the text cannot name a directory.
 */
export function directoryUrl(text: string): string | undefined {
  if (text.length > MAX_LENGTH || text.includes("#") || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  url.hostname = url.hostname.replace(/\.$/, "");
  const directory =
    url.origin + (url.pathname === "/" ? DIRECTORY_PATH : url.pathname) + url.search;
  // Percent-encoding lengthens a path, and a merchant must be able to block an agent by this text.
  return directory.length <= MAX_LENGTH ? directory : undefined;
}

/** An agent's identity is the URL of its directory without the query, which could mint new ones. */
export function identityAt(directory: string): string {
  const queryAt = directory.indexOf("?");
  return queryAt < 0 ? directory : directory.slice(0, queryAt);
}

/** The identity of the agent that this text names, if it names one. */
export function agentIdentity(text: string): string | undefined {
  const directory = directoryUrl(text);
  return directory && identityAt(directory);
}

/** The shortest spelling of an identity, for people and for proofs. */
export function agentName(identity: string): string {
  const pathAt = identity.indexOf("/", identity.indexOf("//") + 2);
  return identity.slice(pathAt) === DIRECTORY_PATH ? identity.slice(0, pathAt) : identity;
}
