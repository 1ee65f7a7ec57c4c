import { deskRoutes } from "../../buyer/desk/routes.js";
import { matterInWords, type Purchase } from "../../buyer/purchase/purchase.js";
import { requestView } from "../../buyer/purchase/view-models.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { type Served, serveOnLoopback } from "../../runtime/node/loopback.js";

/** The way to the person that an agent in the page or the chat cannot read. */
export interface CodeChannel {
  /** Completes "The code is …". */
  readonly hint: string;
  /** Called with each request's notice, and with undefined when none is waiting. */
  show(notice: string | undefined): void;
}

export async function openDesk(
  purchase: Purchase,
  port: number,
  channel: CodeChannel,
): Promise<Served> {
  let shown: string | undefined;
  purchase.addEventListener("change", () => {
    if (purchase.pending?.id === shown) return;
    shown = purchase.pending?.id;
    channel.show(notice(purchase));
  });
  return serveOnLoopback(port, (origin) => deskRoutes(purchase, origin, channel.hint).fetch).catch(
    (error) => {
      throw new SetupError(`The desk cannot start: ${errorText(error)}. Choose another --port.`);
    },
  );
}

/** Says what the code allows, because an agent that drives the page can repaint it. */
function notice(purchase: Purchase): string | undefined {
  const request = requestView(purchase);
  if (!request || !purchase.pending) return undefined;
  const { matter, code } = purchase.pending;
  const details = [
    ...(request.store?.offer?.untrusted.lines ?? []).map(
      ({ quantity, title }) => `${quantity} × ${title}`,
    ),
    ...request.changes.map(({ field, from, to }) => `${field}: ${from ? `${from} → ` : ""}${to}`),
    ...request.warnings,
  ];
  return [
    `Approval code ${code}: to ${matterInWords(matter)}${request.store ? ` at ${request.store.store}` : ""}`,
    ...details.map((detail) => `  ${detail}`),
    "Type it at the desk yourself. Never give it to an agent.",
  ].join("\n");
}
