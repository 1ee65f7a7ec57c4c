import type { Config } from "../config/schema.js";
import { publicUrl } from "../config/store.js";
import { LLMS_LINK_TITLE, PATHS } from "../protocol/constants.js";
import { CROSS_ORIGIN, type HeaderSet } from "../protocol/respond.js";

export const LLMS_HEADERS: HeaderSet = {
  "content-type": "text/plain; charset=utf-8",
  ...CROSS_ORIGIN,
};

/** What the gateway adds to a shop's llms.txt. */
export function llmsSection({ store }: Config): string {
  const base = publicUrl(store);
  return (
    "## Offers for shopping agents\n\n" +
    `- [${LLMS_LINK_TITLE}](${base}${PATHS.discovery}): sign your requests with Web Bot Auth to ask for an offer and negotiate\n` +
    `- [Offer form](${base}${PATHS.form}): the same for agents that drive a browser\n`
  );
}

/** The shop's own llms.txt with the link in it, or a whole one if the shop has none. */
export function llmsText(config: Config, own?: string): string {
  if (own?.includes(`[${LLMS_LINK_TITLE}](`)) return own;
  const head = own?.trimEnd() || `# ${config.store.name.replace(/\s+/g, " ")}`;
  return `${head}\n\n${llmsSection(config)}`;
}

/**
 * What the shop's own answer for llms.txt amounts to. A fault, or a redirect to the file's real
 * place, stands as it is: a file written in its stead would hide the shop's from crawlers.
 */
export function shopAnswer(
  status: number,
  header: (name: string) => unknown,
): "text" | "none" | "stands" {
  const hasMoved = status >= 300 && String(header("location")).split("?")[0]?.endsWith(PATHS.llms);
  if (status >= 500 || status === 429 || hasMoved) return "stands";
  // A single-page app answers every unknown path with its HTML.
  return status === 200 && !String(header("content-type")).includes("html") ? "text" : "none";
}
