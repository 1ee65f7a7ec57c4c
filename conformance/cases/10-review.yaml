# In the fixture, twenty vacuums are large enough to wait for the merchant.

- id: review-whatever-the-bid
  title: A large negotiation waits whether its last bid is near the floor or far below it
  needs: [fixture, review]
  steps:
    - &large {
        do: request_offer,
        as: offer,
        message: { requires: [review], items: [{ sku: V15, quantity: 20 }] },
      }
    - &lowballs
      do: counter_offer
      on: $offer.offer_id
      as: offer
      message: { total: "1.00" }
      until: &spent { body: { counters_left: 0 } }
      expect:
        REVIEW-1: &pending { body: { status: open, review: { status: pending } } }
    - *large
    - { <<: *lowballs, message: { total: "11227.00" } }
    - { do: request_offer, as: offer, message: { items: [{ sku: KETTLE, quantity: 1 }] } }
    - { <<: *lowballs, expect: { REVIEW-1: { body: { review: { $present: false } } } } }

- id: review-approved
  title: An approval is a new offer that says so, and never crosses the floor
  needs: [fixture, review, merchant]
  steps:
    - *large
    - *lowballs
    - do: approve
      on: $offer.offer_id
      message: { total: "11227.20" }
      expect:
        FLOOR-3: { status: { $not: 200 } }
        REVIEW-2: { status: 422, body: { code: price_refused } }
    - {
        do: approve,
        on: $offer.offer_id,
        message: { total: "11227.40" },
        expect: { REVIEW-2: { status: 200 } },
      }
    - {
        do: get_offer,
        on: $offer.offer_id,
        as: old,
        expect: { REVIEW-2: { body: { status: superseded } } },
      }
    - do: get_offer
      on: $old.current_offer_id
      as: approved
      expect:
        REVIEW-2:
          body:
            status: open
            total: "11227.40"
            counters_left: 0
            expires_at: { $at_least: $offer.expires_at }
            review: { status: approved }
            reasons: { $some: { code: review_approved } }
            disclosure: { statement: { $not: $offer.disclosure.statement } }
    - {
        do: accept_offer,
        on: $approved.offer_id,
        expect: { REVIEW-2: { body: { total: "11227.40" } } },
      }

- id: review-declined
  title: A declined bid leaves the standing offer, and the decision is final
  needs: [fixture, review, merchant]
  steps:
    - *large
    - *lowballs
    - { do: decline, on: $offer.offer_id, expect: { REVIEW-3: { status: 200 } } }
    - do: get_offer
      on: $offer.offer_id
      expect:
        REVIEW-3: { body: { status: open, total: $offer.total, review: { status: declined } } }
    - &too-late
      do: approve
      on: $offer.offer_id
      message: { total: $offer.total }
      expect:
        REVIEW-4: { status: 409, body: { code: review_closed } }

- id: review-overtaken
  title: The agent may accept the standing offer while it waits
  needs: [fixture, review, merchant]
  steps:
    - *large
    - *lowballs
    - {
        do: accept_offer,
        on: $offer.offer_id,
        expect: { REVIEW-4: { body: { total: $offer.total } } },
      }
    - *too-late

- id: review-unanswered
  title: Silence declines
  needs: [fixture, review, wait]
  steps: [*large, *lowballs]
  wait_until: $offer.review.until
  afterwards:
    - {
        do: get_offer,
        on: $offer.offer_id,
        expect: { REVIEW-3: { body: { review: { status: declined } } } },
      }
