import { daysToPay } from "../../../../config/policy.js";
import { rangeInReview } from "../../../../core/negotiation/reviews.js";
import type { Instant } from "../../../../lib/time.js";
import { formatMoney } from "../../../../protocol/money.js";
import { invalidMessage } from "../../../../protocol/parse.js";
import type { Result } from "../../../../protocol/problems.js";
import { readTypedAmount } from "../../../../protocol/typed-amounts.js";
import { findHistory, showNegotiation } from "../../negotiations.js";
import {
  type ApprovalView,
  approveReview,
  declineReview,
  listReviews,
  type PendingReview,
  type ReviewList,
} from "../../reviews.js";
import type { MerchantServices } from "../../state.js";
import type { MarginView } from "../../views.js";
import {
  ActionForm,
  Card,
  DataTable,
  type Element,
  Field,
  Figures,
  Goods,
  goodsOf,
  Pager,
  termsInWords,
} from "../ui/components.js";
import { count, hostOf, type MoneyFormat, moneyIn, score, share, timeLeft } from "../ui/format.js";
import { type Page, refusalIn } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";

export const reviewsPage: Page = async (services, { visit, query: { cursor } }) => {
  const { config, now } = services;
  const list = await listReviews(services, { cursor });
  const isOn = config.policy.review !== undefined;
  const body = list.ok && (
    <ReviewsBody {...{ visit, isOn, cursor }} list={list.value} now={now()} />
  );
  return { section: "Reviews", body, refusal: refusalIn(list) };
};

/** The store is bound only to the total that the button showed. */
export async function approveBid(
  services: MerchantServices,
  { shown }: Fields,
  id: string,
): Promise<Result<unknown>> {
  const history = await findHistory(services, id);
  if (!history.ok) return history;
  const { negotiation } = history.value;
  const bid = formatMoney(rangeInReview(negotiation).bid, negotiation.currency);
  return approveReview(services, id, { expected_total: shown ?? bid });
}

/** A typed total binds at once only if unit prices reach it. Otherwise the page offers those that they do. */
export async function approvePrice(
  services: MerchantServices,
  { total: typed = "", shown }: Fields,
  id: string,
): Promise<Result<unknown>> {
  const history = await findHistory(services, id);
  if (!history.ok) return history;
  const { currency } = history.value.negotiation;
  const read = readTypedAmount(typed, currency);
  if ("fault" in read) return invalidMessage([{ field: "total", message: read.fault }]);
  const total = formatMoney(read.amount, currency);
  return approveReview(services, id, { total, expected_total: shown ?? total });
}

/** A bid that is declined already is what the merchant wanted. */
export async function declineBid(
  services: MerchantServices,
  _: Fields,
  id: string,
): Promise<Result<unknown>> {
  const declined = await declineReview(services, id);
  const after = declined.ok ? declined : await showNegotiation(services, id);
  return after.ok && after.value.review?.status === "declined" ? after : declined;
}

function ReviewsBody(props: {
  visit: Visit;
  list: ReviewList;
  isOn: boolean;
  cursor?: string;
  now: Instant;
}): Element {
  const { visit, list, isOn, cursor, now } = props;
  return (
    <>
      <div class="heading">
        <h1>Reviews</h1>
        <a href={visit.href("/negotiations", { stage: "review" })}>Past reviews</a>
      </div>
      {list.reviews.map((review) => (
        <Card title={<a href={visit.href(`/negotiations/${review.id}`)}>{goodsOf(review)}</a>}>
          <Decision visit={visit} review={review} now={now} />
        </Card>
      ))}
      {list.reviews.length === 0 && (
        <p class="card empty">
          {isOn ? (
            "Nothing is waiting. A large order comes here when your policy does not meet the agent's last bid."
          ) : (
            <>
              Reviews are off. To decide large orders yourself, turn them on in{" "}
              <a href={visit.href("/policy/edit")}>your policy</a>.
            </>
          )}
        </p>
      )}
      <Pager
        first={cursor && visit.href("/reviews")}
        next={list.next_cursor && visit.href("/reviews", { cursor: list.next_cursor })}
      />
    </>
  );
}

interface Props {
  readonly visit: Visit;
  readonly review: PendingReview;
  /** The total that was typed, and not approved. */
  readonly typed?: string;
}

export function Decision({ now, ...props }: Props & { now: Instant }): Element {
  const { review } = props;
  const { bid, approval, today = review, lowest_total: lowest, reputation } = review;
  const money = moneyIn(review.currency);
  const under = Number(today.list_total) - Number(bid.total);
  const standing = reputation === undefined ? "" : ` (reputation ${score(reputation)})`;
  const hasBid = review.last_bid !== undefined;
  const terms = termsInWords(review);
  const cautions = [
    review.agent_blocked &&
      "You have blocked this agent. If you approve, it gets the offer all the same.",
    today.list_total !== review.list_total &&
      `List prices have changed. The basket listed at ${money(review.list_total)} when the agent bid.`,
    bid.payment_terms &&
      `It asks for ${timeToPay(review)}. If you approve, you send the goods before you are paid. Anyone can make an agent, so check who this is.`,
    approval &&
      approval.total !== bid.total &&
      `Today's unit prices cannot come to ${money(bid.total)}, so approving offers ${money(approval.total)}.`,
    !bid.within_limits &&
      (lowest === undefined
        ? "The catalog is stale or no longer has these goods, or your limits leave no room, so no price can be approved now."
        : "The bid is below your limits. Name a higher price, or decline."),
  ];
  return (
    <>
      <NearestTotals {...props} />
      <p class="hint">
        {hostOf(review.agent) + standing} {hasBid ? "bids" : "has made no bid. Your offer is"}{" "}
        {under > 0 ? `${share(under, today.list_total)} under` : "no less than"} the list total of{" "}
        {money(today.list_total)}.{" "}
        {review.review &&
          `If you do nothing, it is declined in ${timeLeft(review.review.until, now)}.`}
      </p>
      <Figures
        items={[
          [hasBid ? "Their bid" : "With time to pay", money(bid.total), marginAt(bid, money)],
          ["Your last offer", money(review.total), marginAt(review, money)],
          [
            "Your cost",
            money(bid.cost),
            bid.cost
              ? `net of tax, with perks${bid.payment_terms ? " and time to pay" : ""}`
              : "a cost or the tax rate is missing",
          ],
          ["Lowest allowed", money(lowest), "by your limits"],
        ]}
      />
      <DataTable
        label={`The basket of the bid of ${money(bid.total)}`}
        rows={review.lines.map((line, index) => ({ line, index }))}
        columns={[
          { heading: "Goods", cell: ({ line }) => <Goods line={line} /> },
          {
            heading: "List, each",
            figure: true,
            cell: ({ index }) => money(today.lines[index]?.list_unit_price),
          },
          {
            heading: "If approved",
            figure: true,
            cell: ({ index }) => money(approval?.lines[index]?.unit_price),
          },
        ]}
      />
      {cautions.map((text) => text && <p class="caution">{text}</p>)}
      {terms.length > 0 && <p class="hint">{terms.join(" ")}</p>}
      <Buttons {...props} />
    </>
  );
}

function NearestTotals({ visit, review, typed = "" }: Props): Element {
  const money = moneyIn(review.currency);
  const unitPrices = ({ lines }: ApprovalView): string =>
    lines.map(({ quantity, unit_price }) => `${count(quantity)} × ${money(unit_price)}`).join(", ");
  return (
    <>
      {review.named?.map((near, index) => (
        <div class="banner">
          <p>
            <strong>{money(near.total)}</strong> is {unitPrices(near)}: {marginAt(near, money)}.
          </p>
          <ActionForm
            visit={visit}
            path={`/reviews/${review.offer_id}/price`}
            fields={{ total: index === 0 ? typed : near.total, shown: near.total }}
          >
            <button type="submit">Offer {money(near.total)}</button>
          </ActionForm>
        </div>
      ))}
    </>
  );
}

function Buttons({ visit, review, typed }: Props): Element {
  const { id, offer_id: offerId, bid, approval, lowest_total: lowest, currency } = review;
  return (
    <div class="decision">
      {approval && (
        <ActionForm
          visit={visit}
          path={`/reviews/${offerId}/approve`}
          fields={{ shown: approval.total }}
        >
          <button type="submit" class="primary">
            Approve {moneyIn(currency)(approval.total)}
            {bid.payment_terms && `, with ${timeToPay(review)}`}
          </button>
        </ActionForm>
      )}
      {lowest !== undefined && Number(bid.total) <= Number(review.highest_total) && (
        <ActionForm visit={visit} path={`/reviews/${offerId}/price`}>
          <Field
            label={`Another total, in ${currency}`}
            name="total"
            value={typed}
            inputmode="decimal"
            placeholder={`${bid.within_limits ? bid.total : lowest} to ${review.highest_total}`}
            required
          />
          <button type="submit">Offer this</button>
        </ActionForm>
      )}
      <ActionForm visit={visit} path={`/reviews/${id}/decline`}>
        <button type="submit" class="danger">
          Decline
        </button>
      </ActionForm>
    </div>
  );
}

function timeToPay({ bid }: PendingReview): string {
  return `${daysToPay(bid.payment_terms ?? "")} days to pay`;
}

function marginAt({ margin, net }: MarginView, money: MoneyFormat): string {
  return margin === undefined
    ? "margin unknown"
    : `margin ${money(margin)} (${share(margin, net)})`;
}
