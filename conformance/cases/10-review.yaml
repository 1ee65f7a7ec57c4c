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

- id: review-unanswered
  title: Silence declines
  needs: [fixture, review, wait]
  steps: [*large, *lowballs]
  wait_until: [$offer.review.until]
  afterwards:
    - {
        do: get_offer,
        on: $offer.offer_id,
        expect: { REVIEW-3: { body: { review: { status: declined } } } },
      }
