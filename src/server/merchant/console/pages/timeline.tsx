import type { EventType } from "../../../../core/negotiation/lifecycle.js";
import type { OfferView, Step } from "../../views.js";
import { count, type MoneyFormat, moneyIn, share, UNKNOWN } from "../ui/format.js";
import { type Element, Table, Time } from "../ui/parts.js";

function answerTo({ reasons }: OfferView): string {
  if (reasons.includes("bid_met")) return "met it at";
  return reasons.includes("price_held") ? "held at" : "offered";
}

function headline({ type, offer, detail = "", order_id: order }: Step, money: MoneyFormat): string {
  const total = money(offer?.total);
  const headlines: Record<EventType, string> = {
    offered: `The store offered ${total}`,
    countered: `The agent bid ${money(offer?.bid)}, and the store ${offer && answerTo(offer)} ${total}`,
    review_approved: `You approved ${total}`,
    review_declined: "You declined the bid",
    accepting: "The agent began to accept",
    accept_failed: "The checkout could not be made",
    accepted: "The agent accepted",
    rejected: "The agent rejected the offer",
    expired: `The offer was ended ${detail}`,
    held: `Order ${order} began to check out`,
    released: "The order let go of the offer",
    redeemed: order ? `Order ${order} was paid` : "The order was paid",
  };
  return headlines[type];
}

function Prices({ offer, money }: { offer: OfferView; money: MoneyFormat }): Element {
  const remarks = [
    ...(offer.margin ? [`Margin ${money(offer.margin)} (${share(offer.margin, offer.net)}).`] : []),
    ...offer.perks.map(({ description }) => `Perk: ${description}`),
  ];
  return (
    <>
      {remarks.length > 0 && <p class="hint">{remarks.join(" ")}</p>}
      <Table
        label={`Unit prices behind ${money(offer.total)}`}
        rows={offer.lines}
        columns={[
          { heading: "Product", cell: (line) => `${count(line.quantity)} × ${line.title}` },
          {
            heading: "Rule",
            long: true,
            cell: (line) => line.rule ?? (line.limit ? "General policy" : UNKNOWN),
          },
          { heading: "List", figure: true, cell: (line) => money(line.list_unit_price) },
          {
            heading: "Price",
            figure: true,
            cell: (line) => <strong>{money(line.unit_price)}</strong>,
          },
          { heading: "Lowest offer", figure: true, cell: (line) => money(line.lowest_offer) },
          { heading: "Limit", figure: true, cell: (line) => money(line.limit) },
          { heading: "Hard floor", figure: true, cell: (line) => money(line.hard_floor) },
          { heading: "Cost", figure: true, cell: (line) => money(line.cost) },
        ]}
      />
    </>
  );
}

export function Timeline({
  steps,
  currency,
}: {
  steps: readonly Step[];
  currency: string;
}): Element {
  const money = moneyIn(currency);
  return (
    <ol class="timeline">
      {steps.map((step) => (
        <li>
          <div class="heading">
            <h3>{headline(step, money)}</h3>
            <Time at={step.at} seconds />
          </div>
          {step.detail && step.type !== "expired" && <blockquote>{step.detail}</blockquote>}
          {step.offer && <Prices offer={step.offer} money={money} />}
        </li>
      ))}
    </ol>
  );
}
