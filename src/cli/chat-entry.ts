import { Command, InvalidArgumentError } from "commander";
import { rootCause, SetupError } from "../lib/errors.js";
import { plainJson, readJson } from "../lib/json.js";
import { dayOf, SECOND } from "../lib/time.js";
import { CHAT_PATHS } from "../server/channels/chat/addresses.js";
import { ChatDescriptor, directoryEntry } from "../server/channels/chat/descriptor.js";

const MAX_DESCRIPTOR_BYTES = 16 * 1024 * 1024;
const TIMEOUT_MS = 30 * SECOND;

export function command(): Command {
  return new Command("chat-entry")
    .description("print a running store's entry for a negotiate.v1 directory")
    .argument("<url>", "the origin that serves /negotiate.json", parseOrigin)
    .requiredOption("--categories <tags>", "one to six tags, with commas between", parseTags)
    .action(async (origin: URL, { categories }: { categories: string[] }) => {
      const listing = { domain: origin.host, categories, added: dayOf(Date.now()) };
      console.log(plainJson(directoryEntry(await describe(origin), listing)));
    });
}

function parseOrigin(text: string): URL {
  const address = text.includes("://") ? text : `https://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && url.href === `${url.origin}/`) return url;
  throw new InvalidArgumentError("A directory lists domains: give one with no path.");
}

function parseTags(text: string): string[] {
  const tags = new Set(text.split(",").map((tag) => tag.trim().toLowerCase()));
  if (!tags.has("") && tags.size <= 6) return [...tags];
  throw new InvalidArgumentError("Give one to six tags, such as appliances,home.");
}

async function describe(origin: URL): Promise<ChatDescriptor> {
  const url = new URL(CHAT_PATHS.descriptor, origin);
  let body: unknown;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) throw new Error(`it answered ${response.status}. Is chat.enabled true?`);
    body = await readJson(response, MAX_DESCRIPTOR_BYTES);
  } catch (error) {
    throw new SetupError(`Cannot read ${url}: ${rootCause(error)}`);
  }
  const described = ChatDescriptor.safeParse(body);
  if (!described.success) throw new SetupError(`${url} is not a negotiate.v1 descriptor.`);
  return described.data;
}
