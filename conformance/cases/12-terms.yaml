# In the fixture, seven kettles can have the perk gift_wrap. Its agent is named for net_30, and net_60
# is given only in a review.

- id: terms-no-perks
  title: A buyer who declines perks gets none, in any round
  needs: [counters, terms]
  steps:
    - do: request_offer
      as: offer
      message: { requires: [terms], perks: [] }
      expect:
        TERMS-1: &bare { body: { terms: { perks: { $any: [[], { $present: false }] } } } }
    - {
        do: counter_offer,
        on: $offer.offer_id,
        message: { total: $unit },
        expect: { TERMS-1: *bare },
      }

- id: terms-unknown
  title: A term that the store does not have is named, and costs no counter-offer
  needs: [counters, terms]
  covers: [TERMS-3]
  steps:
    - { do: request_offer, as: offer }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: $unit, perks: [no_such_perk], payment_terms: no_such_terms }
      expect:
        TERMS-2: &declined
          body:
            reasons:
              $includes:
                - { code: term_declined, term: perks, value: no_such_perk }
                - { code: term_declined, term: payment_terms, value: no_such_terms }
        TERMS-5:
          status: 200
          body:
            offer_id: $offer.offer_id
            total: $offer.total
            counters_left: $offer.counters_left
            reasons: { $some: { code: offer_unchanged } }
    - do: request_offer
      as: asked
      message: { perks: [no_such_perk], payment_terms: no_such_terms }
      expect: { TERMS-2: *declined }
    - do: counter_offer
      on: $asked.offer_id
      message: { total: { $minus: [$asked.total, $unit] } }
      expect: { TERMS-2: *declined }

- id: terms-basket
  title: A new basket is a round, and the earlier offer stays as it was
  needs: [counters, terms, second_product]
  steps:
    - { do: request_offer, as: first, message: { id: $id.first } }
    - do: counter_offer
      on: $first.offer_id
      message: { items: [{ sku: NO-SUCH-SKU-7F3A, quantity: 1 }] }
      expect: { TERMS-6: { status: 422, body: { code: unknown_item } } }
    - do: counter_offer
      on: $first.offer_id
      message: {}
      expect: { TERMS-4: { status: 400, body: { code: invalid_message } } }
    - do: counter_offer
      on: $first.offer_id
      message: { items: [{ sku: $product.sku, quantity: 1 }] }
      expect: { COUNTER-3: { status: 200, body: { offer_id: $first.offer_id } } }
    - do: counter_offer
      on: $first.offer_id
      message: { items: [{ sku: $second.sku, quantity: 1 }] }
      expect:
        TERMS-4:
          status: 201
          body:
            lines: [{ sku: $second.sku, quantity: 1 }]
            counters_left: { $minus: [$first.counters_left, 1] }
            expires_at: { $at_most: $first.expires_at }
    - do: get_offer
      on: $first.offer_id
      expect:
        OFFER-6: { body: { status: superseded, lines: $first.lines, total: $first.total } }

- id: terms-volume
  title: A price for many units does not follow the buyer back to one
  needs: [fixture, terms]
  covers: [FLOOR-1, LIST-1]
  steps:
    - { do: request_offer, as: one, message: { items: [{ sku: HELMET, quantity: 1 }] } }
    - do: counter_offer
      on: $one.offer_id
      as: many
      message: { items: [{ sku: HELMET, quantity: 40 }], total: $one.total }
      expect:
        TERMS-3: { body: { reasons: { $every: { code: { $not: bid_met } } } } }
    - do: counter_offer
      on: $many.offer_id
      message: { items: [{ sku: HELMET, quantity: 1 }] }
      expect: { TERMS-4: { status: 201, body: { lines: [{ quantity: 1 }], counters_left: 1 } } }

- id: terms-delivered
  title: A perk, time to pay and a reference reach the handoff and the checkout
  needs: [fixture, terms, accept, merchant]
  steps:
    - do: request_offer
      as: offer
      message: { items: [{ sku: KETTLE, quantity: 7 }], perks: [] }
      expect:
        TERMS-7: { body: { options: { perks: [{ code: gift_wrap }], payment_terms: [net_30] } } }
    - do: counter_offer
      on: $offer.offer_id
      as: next
      message: { perks: [gift_wrap], payment_terms: net_30, reference: PO-1042 }
      expect:
        TERMS-1:
          body:
            terms: &all { perks: [{ code: gift_wrap }], payment_terms: net_30, reference: PO-1042 }
    - {
        do: accept_offer,
        on: $next.offer_id,
        as: handoff,
        expect: { TERMS-8: { body: { terms: *all } } },
      }
    - do: hold
      message:
        code: $handoff.handoff.code
        dry_run: true
        currency: USD
        lines: [{ sku: KETTLE, quantity: 7, unit_price: "89.00" }]
      expect: { TERMS-8: { body: *all } }

- id: terms-credit
  title: Time to pay needs a bound signature of a named agent, or the merchant's approval
  needs: [fixture, terms, review, merchant]
  doors: [http]
  steps:
    - do: request_offer
      message: { payment_terms: net_30 }
      signature: { components: ["@authority", signature-agent] }
      expect: { TERMS-9: { body: { terms: &unpaid { payment_terms: { $present: false } } } } }
    - do: request_offer
      as: offer
      message: { items: [{ sku: V15, quantity: 20 }], payment_terms: net_60 }
      expect: { TERMS-9: { body: { terms: *unpaid, review: { status: pending } } } }
    - { do: approve, on: $offer.offer_id, message: {} }
    - { do: get_offer, on: $offer.offer_id, as: old }
    - do: get_offer
      on: $old.current_offer_id
      expect: { TERMS-9: { body: { terms: { payment_terms: net_60 } } } }
