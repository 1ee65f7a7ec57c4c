// Sends notices to a Slack incoming webhook, or to any that takes its `text`.

import type { Senders } from "../../core/reporting/notices.js";
import type { FetchPublic } from "../../lib/fetch-public.js";

/** The address was typed into the console, so it is fetched as a stranger's would be. */
export function slackSender(fetchPublic: FetchPublic, allowPrivate: boolean): Senders["webhook"] {
  return async (to, { subject, lines, url }, signal) => {
    const body = JSON.stringify({
      text: [...[subject, ...lines].map(inert), url].join("\n"),
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
      // Slack shows these instead of `text`, and makes no link or mention of plain text.
      blocks: [
        ...[subject, ...lines].map((line) =>
          section({ type: "plain_text", text: escaped(line), emoji: false }),
        ),
        section({ type: "mrkdwn", text: `<${escaped(url)}|Open the console>`, verbatim: true }),
      ],
    });
    const headers = { "content-type": "application/json", "user-agent": "agent-offers" };
    const response = await fetchPublic(to, { method: "POST", headers, body, allowPrivate, signal });
    response.body?.cancel().catch(() => {});
    // The rest of the address is a secret.
    if (!response.ok) throw new Error(`${new URL(to).host} answered ${response.status}.`);
  };
}

function section(text: object): object {
  return { type: "section", text };
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Other chats read `@channel` and `[words](address)` in `text`. A zero-width space breaks them. */
function inert(text: string): string {
  return escaped(text).replace(/@|\](?=\()/g, "$&\u200B");
}
