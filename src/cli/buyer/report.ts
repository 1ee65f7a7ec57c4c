import type {
  Comparison,
  OfferView,
  OrderView,
  StoreView,
} from "../../buyer/purchase/view-models.js";
import { shortName } from "../../lib/plain-text.js";

/** The comparison as text for a terminal. */
export function comparisonText({ stores, caveats, no_deal, recommended }: Comparison): string {
  const best = stores.find(({ store }) => store === recommended?.store);
  const losers = stores.filter((view) => view !== best);
  return paragraphs(
    roundsTable(stores.filter(({ rounds }) => rounds.length > 0)),
    ...losers.map((view) => [`Not ${title(view)}`, ...indent(loserLines(view))]),
    caveats.map((caveat) => `Note: ${caveat}`),
    best?.offer ? [`Recommended: ${title(best)}`, ...indent(offerLines(best.offer))] : [],
    no_deal ? [no_deal] : [],
  );
}

export function orderText({ store, total, currency, pay_by, untrusted }: OrderView): string {
  const { kind, code, url, session_id } = untrusted;
  return paragraphs([
    `Accepted ${total} ${currency} at ${store}. Check out before ${pay_by}.`,
    ...indent([
      code && `Code:     ${code}`,
      url && (kind === "x402" ? `Pay by x402: ${url}` : `Checkout: ${url}`),
      session_id && `Session:  ${session_id}`,
    ]),
  ]);
}

function roundsTable(stores: readonly StoreView[]): string[] {
  if (stores.length === 0) return [];
  const head = ["Store", "Round", "Our bid", "Their ask"];
  const rows = stores.flatMap(({ store, rounds, offer }) =>
    rounds.map(({ bid, ask }, round) => [
      round === 0 ? shortName(store) : "",
      round === 0 ? "opening" : bid ? String(round) : "review",
      bid ?? "",
      `${ask} ${offer?.currency}`,
    ]),
  );
  const table = [head, ...rows];
  const widths = head.map((_, column) => Math.max(...table.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    column < 2 ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  return table.map((row) => row.map(pad).join("   "));
}

function loserLines({ offer, lost_because, status, untrusted }: StoreView): Line[] {
  const reasons = lost_because.join(" ") || `The offer is ${status}.`;
  return [
    offer ? `${offer.total} ${offer.currency}. ${reasons}` : reasons,
    untrusted.detail && `Detail: ${untrusted.detail}`,
    offer?.review_pending && "The merchant is still looking at the last bid.",
    ...(offer ? labelLines(offer) : []),
  ];
}

function offerLines(offer: OfferView): Line[] {
  const { total, currency, list_total, estimate, tax, delivery, untrusted } = offer;
  return [
    ...untrusted.lines.map(
      (line) => `${line.quantity} × ${line.title} (${line.sku}) at ${line.unit_price}`,
    ),
    `Total:    ${total} ${currency}, tax ${tax} (list ${list_total})`,
    estimate && `With your allowance: ${estimate} ${currency}`,
    delivery && `Delivery: by ${delivery}`,
    ...untrusted.perks.map((perk) => `Perk:     ${perk}`),
    `Expires:  ${offer.expires_at}`,
    offer.review_pending && "The merchant is still looking at the last bid.",
    ...labelLines(offer),
  ];
}

function labelLines(offer: OfferView): string[] {
  return offer.untrusted.labels.map((label) => `The store says: ${label}`);
}

/** The address comes first, because a store can call itself anything. */
function title({ store, untrusted }: StoreView): string {
  return untrusted.name ? `${store} (${untrusted.name})` : store;
}

type Line = string | false | undefined;

function indent(lines: readonly Line[]): string[] {
  return lines.filter(Boolean).map((line) => `  ${line}`);
}

function paragraphs(...blocks: string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
