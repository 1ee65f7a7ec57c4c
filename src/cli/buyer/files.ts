// The files that the buyer's commands read: the mandate, directories of stores, and stores' scores.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { StoreError } from "../../buyer/client/errors.js";
import { fetchDocument, type Network, storeFetch } from "../../buyer/client/transport.js";
import { Mandate } from "../../buyer/mandate/mandate.js";
import {
  type Listing,
  NEWCOMER_SCORE,
  nextScore,
  StoreDirectory,
  type StoreScores,
} from "../../buyer/purchase/stores.js";
import { parseSettings } from "../../config/parse.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { isLoopback } from "../../lib/fetch-public.js";
import { plainText } from "../../lib/plain-text.js";
import { decodeText } from "../../lib/text.js";
import { SECOND } from "../../lib/time.js";
import { readSettingsText } from "../../runtime/node/input-file.js";

const ScoreFile = z.record(z.string(), z.number().min(0).max(1));

export async function readMandate(path: string): Promise<Mandate> {
  return parseSettings(await readSettingsText(path), path, Mandate);
}

export async function readDirectory(source: string, network: Network): Promise<Listing[]> {
  if (!/^https?:\/\//i.test(source) || !URL.canParse(source)) {
    return parseDirectory(await readSettingsText(source), source);
  }
  const url = new URL(source);
  const listings = parseDirectory(await download(url, network), source);
  // A remote directory must not be able to point the agent at services on this machine.
  return isLoopback(source) ? listings : listings.filter(({ store }) => !isLoopback(store));
}

/** The text of a document at an address that the person gave. */
async function download(url: URL, network: Network): Promise<string> {
  const fetch = storeFetch(url.origin, { ...network, named: new Set([url.origin]) });
  try {
    const response = await fetchDocument({ fetch, now: Date.now, timeout: 10 * SECOND }, url.href);
    if (response.status === 200) return response.text;
    throw new SetupError(`${url.href}: answered with status ${response.status}`);
  } catch (error) {
    if (error instanceof StoreError) throw new SetupError(plainText(error.message));
    throw error;
  }
}

function parseDirectory(text: string, source: string): Listing[] {
  try {
    return parseSettings(asYaml(text), source, StoreDirectory, { allowTypography: true });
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

/**
 * Scores in a JSON file. Throws if the file is there and cannot be read, and leaves it alone.
 * A later failure only goes to `warn`, since throwing could lose the person a handoff.
 */
export function openScoreFile(path: string, warn: (message: string) => void): StoreScores {
  let scores = readScores(path);
  const of = (store: string): number => scores[new URL(store).origin] ?? NEWCOMER_SCORE;
  return {
    of,
    record(address, event) {
      const store = new URL(address).origin;
      const before = of(store);
      scores[store] = nextScore(before, event);
      try {
        // Read again, since a desk and a command may share the file.
        const saved = readScores(path);
        scores = { ...scores, ...saved, [store]: nextScore(saved[store] ?? before, event) };
        writeScores(path, scores);
      } catch (error) {
        warn(`The score of ${store} was not saved: ${errorText(error)}`);
      }
    },
  };
}

function readScores(path: string): Record<string, number> {
  if (!existsSync(path)) return {};
  const text = decodeText(readFileSync(path), path);
  try {
    return ScoreFile.parse(JSON.parse(text));
  } catch {
    throw new Error(`${path}: must be JSON that gives each store 0 to 1. Mend it or delete it.`);
  }
}

function writeScores(path: string, scores: Record<string, number>): void {
  const draft = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${JSON.stringify(scores, null, 2)}\n`);
  renameSync(draft, path);
}
