import { isLoopback } from "../../lib/fetch-public.js";
import { jsonIn } from "../../lib/json.js";
import { LLMS_LINK_TITLE, PATHS, VERSION } from "../../protocol/constants.js";
import { Discovery } from "../../protocol/discovery.js";
import { StoreError } from "./errors.js";
import {
  fetchDocument,
  isDown,
  isTransient,
  parseResponse,
  resolveLink,
  type StoreResponse,
  type Transport,
} from "./transport.js";

const LLMS_LINK = new RegExp(`\\[${LLMS_LINK_TITLE}\\]\\(\\s?<?([^\\s)>]{1,2048})`, "i");

/** Normalises an address as a person may type it, so that each store has one spelling. */
export function storeAddress(address: string): string | undefined {
  const bare = !address.includes("://");
  const text = bare ? `https://${address}` : address;
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  if (bare && isLoopback(url)) return storeAddress(`http://${address}`);
  if (!/^https?:$/.test(url.protocol)) return undefined;
  const ending = [PATHS.discovery, PATHS.llms, "/"].find((each) => url.pathname.endsWith(each));
  return url.origin + url.pathname.slice(0, url.pathname.length - (ending?.length ?? 0));
}

/** Reads the well-known document under the path or at the origin, or else follows llms.txt. */
export async function discover(transport: Transport, store: string): Promise<Discovery> {
  const { origin } = new URL(store);
  if (store !== origin) {
    const mounted = await fetchDocument(transport, store + PATHS.discovery);
    if (isDiscovery(mounted)) return readDiscovery(mounted);
    // Do not fall back to the origin while this store is busy: a different store may be there.
    if (isTransient(mounted)) {
      throw new StoreError("unreachable", `${mounted.url} answered with status ${mounted.status}.`);
    }
  }
  const wellKnown = await fetchDocument(transport, origin + PATHS.discovery);
  // Many shops answer every unknown path with a web page and status 200.
  if (wellKnown.status === 200 && /^\s*\{/.test(wellKnown.text)) return readDiscovery(wellKnown);

  const llms = await fetchDocument(transport, origin + PATHS.llms);
  const link = llms.status === 200 ? LLMS_LINK.exec(llms.text)?.[1] : undefined;
  if (link) return readDiscovery(await fetchDocument(transport, resolveLink(llms.url, link)));

  throw new StoreError(
    isDown(wellKnown) ? "unreachable" : "not_discovered",
    `${origin} has no ${PATHS.discovery} (status ${wellKnown.status}), and no link titled "${LLMS_LINK_TITLE}" in ${PATHS.llms}.`,
  );
}

/** The address that the protocol's fixed paths are added to. A gateway may live under a path prefix. */
export function gatewayOf({ offer_endpoint }: Discovery): string {
  const { origin, pathname } = new URL(offer_endpoint);
  return origin + (pathname.endsWith(PATHS.offers) ? pathname.slice(0, -PATHS.offers.length) : "");
}

/** JSON that is not a discovery document is ignored, since it may be the shop's own page. */
function isDiscovery(response: StoreResponse): boolean {
  return (
    response.status === 200 &&
    Discovery.pick({ protocol: true }).safeParse(jsonIn(response.text)).success
  );
}

function readDiscovery(response: StoreResponse): Discovery {
  const discovery = parseResponse(response, Discovery);
  if (!discovery.versions.includes(VERSION)) {
    throw new StoreError("not_discovered", `${response.url} does not list version ${VERSION}.`);
  }
  for (const link of [discovery.offer_endpoint, discovery.catalog_endpoint, discovery.jwks_uri]) {
    // The schema allows white space around a URL that the URL parser refuses.
    if (!URL.canParse(link)) {
      throw new StoreError("bad_response", `${response.url} lists an address that is not a URL.`);
    }
    resolveLink(response.url, link);
  }
  return discovery;
}
