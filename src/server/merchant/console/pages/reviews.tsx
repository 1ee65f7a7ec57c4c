import { daysToPay } from "../../../../config/policy.js";
import type { Instant } from "../../../../lib/time.js";
import { listReviews, type PendingReview, type ReviewList } from "../../reviews.js";
import type { MarginView } from "../../views.js";
import {
  ActionForm,
  Card,
  type Element,
  Field,
  Figures,
  goodsOf,
  Pager,
} from "../ui/components.js";
import { hostOf, moneyIn, score, share, timeLeft } from "../ui/format.js";
import { type Page, refusalIn } from "../ui/layout.js";
import type { Visit } from "../ui/site.js";

export const reviewsPage: Page = async (services, { visit, query: { cursor } }) => {
  const { config, now } = services;
  const list = await listReviews(services, { cursor });
  const isOn = config.policy.review !== undefined;
  const body = list.ok && (
    <ReviewsBody {...{ visit, isOn, cursor }} list={list.value} now={now()} />
  );
  return { section: "Reviews", body, refusal: refusalIn(list) };
};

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
              Reviews are off. To decide large orders yourself, add{" "}
              <code>{'review: { min_total: "1000", max_discount: 25% }'}</code> to your policy.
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

export function Decision({
  visit,
  review,
  now,
}: {
  visit: Visit;
  review: PendingReview;
  now: Instant;
}): Element {
  const { id, offer_id: offerId, bid, lowest_total: lowest, currency, reputation } = review;
  const money = moneyIn(currency);
  const marginAt = ({ margin, net }: MarginView): string =>
    margin === undefined ? "margin unknown" : `margin ${money(margin)} (${share(margin, net)})`;
  const offList = share(Number(review.list_total) - Number(bid.total), review.list_total);
  const days = bid.payment_terms && `${daysToPay(bid.payment_terms)} days`;
  const standing = reputation === undefined ? "" : ` (reputation ${score(reputation)})`;
  return (
    <>
      <p class="hint">
        {hostOf(review.agent) + standing} bids {offList} under the list total of{" "}
        {money(review.list_total)}.{" "}
        {review.review &&
          `If you do nothing, it is declined in ${timeLeft(review.review.until, now)}.`}
      </p>
      {bid.payment_terms && (
        <p class="caution">
          It asks for {days} to pay. If you approve, you send the goods before you are paid. Anyone
          can make an agent, so check who this is.
        </p>
      )}
      <Figures
        items={[
          ["Their bid", money(bid.total), marginAt(bid)],
          ["Your last offer", money(review.total), marginAt(review)],
          [
            "Your cost",
            money(bid.cost),
            bid.cost
              ? `net of tax, with perks${days ? " and time to pay" : ""}`
              : "a cost or the tax rate is missing",
          ],
          ["Lowest allowed", money(lowest), "by your limits"],
        ]}
      />
      {!bid.within_limits && (
        <p class="caution">
          {lowest === undefined
            ? "The catalog is stale or no longer has these goods, or your limits leave no room, so no price can be approved now."
            : "The bid is below your limits. Name a higher price, or decline."}
        </p>
      )}
      <div class="decision">
        {bid.within_limits && (
          <ActionForm visit={visit} path={`/reviews/${offerId}/approve`}>
            <button type="submit" class="primary">
              Approve {money(bid.total)}
              {days && `, with ${days} to pay`}
            </button>
          </ActionForm>
        )}
        {lowest !== undefined && (
          <ActionForm visit={visit} path={`/reviews/${offerId}/price`}>
            <Field
              label={`Another total, in ${currency}`}
              name="total"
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
    </>
  );
}
