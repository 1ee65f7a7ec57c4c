// What `buy` prints.
import type {
  Comparison,
  OfferView,
  OrderView,
  StoreView,
} from "../../buyer/purchase/view-models.js";
import { shortName } from "../../lib/plain-text.js";
import { tabulate } from "../shared/terminal.js";

type Line = string | false | undefined;

export function comparisonText({ stores, caveats, no_deal, recommended }: Comparison): string {
  const best = stores.find(({ store }) => store === recommended?.store);
  const losers = stores.filter((view) => view !== best);
  return paragraphs(
    roundsTable(stores),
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
  const rows = stores.flatMap((view) =>
    view.rounds.map((round, index) => ({ ...round, view, index })),
  );
  if (rows.length === 0) return [];
  return tabulate(
    [
      { heading: "Store", cell: ({ view, index }) => (index === 0 ? shortName(view.store) : "") },
      {
        heading: "Round",
        cell: ({ bid, index }) => (index === 0 ? "opening" : bid ? String(index) : "review"),
      },
      { heading: "Our bid", cell: ({ bid }) => bid ?? "", alignRight: true },
      {
        heading: "Their ask",
        cell: ({ ask, view }) => `${ask} ${view.offer?.currency}`,
        alignRight: true,
      },
    ],
    rows,
  );
}

function loserLines({ offer, lost_because, status, note, untrusted }: StoreView): Line[] {
  const reasons = lost_because.join(" ") || `The offer is ${status}.`;
  return [
    offer ? `${offer.total} ${offer.currency}. ${reasons}` : reasons,
    note,
    untrusted.detail && `Detail: ${untrusted.detail}`,
    offer?.review_pending && "The merchant is still looking at the request.",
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
    untrusted.payment_terms && `Payment:  ${untrusted.payment_terms}`,
    untrusted.reference && `Your reference: ${untrusted.reference}`,
    untrusted.quote_url && `Quote:    ${untrusted.quote_url}`,
    `Expires:  ${offer.expires_at}`,
    offer.review_pending && "The merchant is still looking at the request.",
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

function indent(lines: readonly Line[]): string[] {
  return lines.filter(Boolean).map((line) => `  ${line}`);
}

function paragraphs(...blocks: string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
