import { deskRoutes } from "../../buyer/desk/routes.js";
import { describeSubject } from "../../buyer/purchase/approval.js";
import type { Purchase } from "../../buyer/purchase/purchase.js";
import { approvalView, changeLine } from "../../buyer/purchase/view-models.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { serveOnLoopback } from "../../runtime/node/loopback.js";
import { type BuyerOptions, openPurchase } from "./open-purchase.js";

export interface DeskOptions extends BuyerOptions {
  readonly port: number;
}

/** Shows approval codes to the person, where an agent in the page or the chat cannot read them. */
export interface CodeDisplay {
  /** Completes "The code is …". */
  readonly hint: string;
  /** Called with each request's notice, and with undefined when none is waiting. */
  show(notice: string | undefined): void;
}

/** Opens the purchase that a command's arguments describe, and serves its desk on loopback. */
export async function openDesk(
  stores: string[],
  options: DeskOptions,
  display: CodeDisplay,
): Promise<{ purchase: Purchase; origin: string }> {
  const { purchase, close } = await openPurchase(stores, options);
  let shown: string | undefined;
  purchase.addEventListener("change", () => {
    if (purchase.pending?.id === shown) return;
    shown = purchase.pending?.id;
    display.show(notice(purchase));
  });
  try {
    const routesAt = (origin: string) => deskRoutes(purchase, origin, display.hint).fetch;
    return { purchase, origin: (await serveOnLoopback(options.port, routesAt)).origin };
  } catch (error) {
    close();
    throw new SetupError(`The desk cannot start: ${errorText(error)}. Choose another --port.`);
  }
}

/** Says what the code allows, because an agent in the page could make it show other terms. */
function notice(purchase: Purchase): string | undefined {
  const request = approvalView(purchase);
  if (!request || !purchase.pending) return undefined;
  const { subject, code } = purchase.pending;
  const details = [
    ...(request.store?.offer?.untrusted.lines ?? []).map(
      ({ quantity, title }) => `${quantity} × ${title}`,
    ),
    ...request.changes.map(changeLine),
    ...request.warnings,
  ];
  return [
    `Approval code ${code}: to ${describeSubject(subject)}${request.store ? ` at ${request.store.store}` : ""}`,
    ...details.map((detail) => `  ${detail}`),
    "Type it at the desk yourself. Never give it to an agent.",
  ].join("\n");
}
