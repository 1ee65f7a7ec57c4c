import type { Config } from "../../config/schema.js";
import { publicUrl } from "../../config/store.js";
import { LLMS_LINK_TITLE, PATHS } from "../../protocol/constants.js";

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
