import { LLMS_LINK_TITLE, PATHS, VERSION } from "../../protocol/constants.js";
import { Discovery } from "../../protocol/discovery.js";
import { StoreError } from "./errors.js";
import { type Answer, fetchDocument, followLink, readAnswer, type Transport } from "./transport.js";

const LLMS_LINK = new RegExp(`\\[${LLMS_LINK_TITLE}\\]\\(\\s?<?([^\\s)>]{1,2048})`, "i");

/** The origin of any page of a store. A bare host name means https. */
export function storeOrigin(address: string): string | undefined {
  const text = address.includes("://") ? address : `https://${address}`;
  if (!URL.canParse(text)) return undefined;
  const { protocol, origin } = new URL(text);
  return /^https?:$/.test(protocol) ? origin : undefined;
}

/** Reads the well-known document, or else the one that llms.txt links to. */
export async function discover(transport: Transport, origin: string): Promise<Discovery> {
  const wellKnown = await fetchDocument(transport, origin + PATHS.discovery);
  // Many shops answer every unknown path with a web page and status 200.
  if (wellKnown.status === 200 && /^\s*\{/.test(wellKnown.text)) return readDiscovery(wellKnown);

  const llms = await fetchDocument(transport, origin + PATHS.llms);
  const link = llms.status === 200 ? LLMS_LINK.exec(llms.text)?.[1] : undefined;
  if (link) return readDiscovery(await fetchDocument(transport, followLink(llms.url, link)));

  throw new StoreError(
    wellKnown.status >= 500 ? "unreachable" : "not_discovered",
    `${origin} has no ${PATHS.discovery} (status ${wellKnown.status}), and no link titled "${LLMS_LINK_TITLE}" in ${PATHS.llms}.`,
  );
}

function readDiscovery(answer: Answer): Discovery {
  const discovery = readAnswer(answer, Discovery);
  if (!discovery.versions.includes(VERSION)) {
    throw new StoreError("not_discovered", `${answer.url} does not list version ${VERSION}.`);
  }
  for (const link of [discovery.offer_endpoint, discovery.catalog_endpoint, discovery.jwks_uri]) {
    followLink(answer.url, link);
  }
  return discovery;
}
