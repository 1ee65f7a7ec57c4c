import { StoreError } from "../../buyer/client/errors.js";
import { fetchDocument, type Network, storeFetch } from "../../buyer/client/transport.js";
import { Mandate } from "../../buyer/mandate/mandate.js";
import { Directory, type Listing } from "../../buyer/purchase/stores.js";
import { parseSettings } from "../../config/parse.js";
import { SetupError } from "../../lib/errors.js";
import { reachOfHost } from "../../lib/fetch-public.js";
import { plainText } from "../../lib/plain-text.js";
import { SECOND } from "../../lib/time.js";
import { readSettingsText } from "../../runtime/node/input-file.js";

export async function readMandate(path: string): Promise<Mandate> {
  return parseSettings(await readSettingsText(path), path, Mandate);
}

export async function readDirectory(source: string, network: Network): Promise<Listing[]> {
  if (!/^https?:\/\//i.test(source) || !URL.canParse(source)) {
    return parseDirectory(await readSettingsText(source), source);
  }
  const url = new URL(source);
  const listings = parseDirectory(await download(url, network), source);
  // A directory on another machine has no business naming this one.
  const isLocal = (address: string): boolean => reachOfHost(new URL(address)) === "loopback";
  return isLocal(source) ? listings : listings.filter(({ store }) => !isLocal(store));
}

/** The text of a document at an address that the person gave. */
async function download(url: URL, network: Network): Promise<string> {
  const fetch = storeFetch(url.origin, { ...network, named: new Set([url.origin]) });
  try {
    const answer = await fetchDocument({ fetch, now: Date.now, timeout: 10 * SECOND }, url.href);
    if (answer.status === 200) return answer.text;
    throw new SetupError(`${url.href}: answered with status ${answer.status}`);
  } catch (error) {
    if (error instanceof StoreError) throw new SetupError(plainText(error.message));
    throw error;
  }
}

function parseDirectory(text: string, source: string): Listing[] {
  try {
    return parseSettings(asYaml(text), source, Directory, { allowTypography: true });
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const faults = error.message.split("\n").slice(0, 20);
    throw new SetupError(faults.map((fault) => plainText(fault)).join("\n"));
  }
}

/** A file of one address a line becomes a YAML list with the same line numbers. */
function asYaml(text: string): string {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const isAddress = (line: string): boolean => /^\w\S*[^\s:](\s+#.*)?$/.test(line);
  const plain = lines.every((line) => line === "" || line.startsWith("#") || isAddress(line));
  return plain ? lines.map((line) => (isAddress(line) ? `- ${line}` : line)).join("\n") : text;
}
