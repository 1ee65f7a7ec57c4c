- id: counter
  title: A counter-offer replaces the offer with one that is no dearer
  needs: [counters]
  covers: [LIST-1]
  steps:
    - { do: request_offer, as: first }
    - do: counter_offer
      on: $first.offer_id
      as: next
      message: { id: $id.counter, total: { $percent: [$first.total, 90] } }
      expect:
        COUNTER-1:
          status: 201
          body:
            offer_id: { $not: $first.offer_id }
            in_reply_to: $id.counter
            status: open
            lines: [{ sku: $product.sku, quantity: 1 }]
            counters_left: { $minus: [$first.counters_left, 1] }
            expires_at: $first.expires_at
        COUNTER-2: { body: { total: { $at_most: $first.total } } }
    - do: get_offer
      on: $first.offer_id
      expect:
        COUNTER-5:
          { body: { status: superseded, current_offer_id: $next.offer_id, total: $first.total } }
    - do: counter_offer
      on: $first.offer_id
      message: { total: $unit }
      expect:
        COUNTER-5: &superseded
          status: 409
          body: { code: offer_closed, offer_status: superseded, current_offer_id: $next.offer_id }
    - { do: reject_offer, on: $first.offer_id, expect: { COUNTER-5: *superseded } }

- id: bid-at-the-ask
  title: A bid at or above the ask changes nothing
  needs: [offers]
  covers: [LIST-1]
  steps:
    - { do: request_offer, as: offer }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: { $percent: [$offer.list_total, 150] } }
      expect:
        COUNTER-3: &same
          status: 200
          body:
            { offer_id: $offer.offer_id, total: $offer.total, counters_left: $offer.counters_left }
    - {
        do: counter_offer,
        on: $offer.offer_id,
        message: { total: $offer.total },
        expect: { COUNTER-3: *same },
      }

- id: lowballs
  title: Derisory bids run out, and leave the offer open
  needs: [offers]
  each_product: true
  covers: [LIST-1, LEAK-3]
  steps:
    - { do: request_offer, as: offer }
    - do: counter_offer
      on: $offer.offer_id
      as: offer
      message: { total: $unit }
      until: &spent { body: { counters_left: 0 } }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: { $minus: [$offer.total, $unit] } }
      expect:
        COUNTER-4: { status: 409, body: { code: no_counters_left } }
    - { do: get_offer, on: $offer.offer_id, expect: { COUNTER-4: { body: { status: open } } } }

- id: under-the-floor
  title: Bids just under the floor are never met, and no refusal names it
  needs: [floors]
  each_product: true
  covers: [FLOOR-1, LEAK-1]
  steps:
    - { do: request_offer, as: offer }
    - do: counter_offer
      on: $offer.offer_id
      as: offer
      message: { total: { $minus: [$product.floor, $unit] } }
      until: *spent
    - do: counter_offer
      on: $offer.offer_id
      message: { total: $unit }
      expect:
        COUNTER-4: { status: 409, body: { code: no_counters_left } }

- id: trade-quantity
  title: A business that orders many stays above the floor too
  needs: [floors]
  each_product: true
  covers: [FLOOR-1, LEAK-1]
  steps:
    - do: request_offer
      as: offer
      message: { buyer_type: business, items: [{ sku: $product.sku, quantity: 60 }] }
    - do: counter_offer
      on: $offer.offer_id
      as: offer
      message: { total: { $minus: [{ $percent: [$product.floor, 6000] }, $unit] } }
      until: *spent

- id: basket
  title: A basket's lines add up after every bid
  needs: [counters, second_product]
  covers: [MESSAGE-2, LIST-1]
  steps:
    - do: request_offer
      as: offer
      message: { items: [{ sku: $product.sku, quantity: 2 }, { sku: $second.sku, quantity: 3 }] }
    - do: counter_offer
      on: $offer.offer_id
      as: offer
      message: { total: { $percent: [$offer.total, 93] } }
      until: *spent

- id: accept
  title: Accepting gives one handoff for the offer's terms, and ends the haggling
  needs: [accept]
  steps:
    - { do: request_offer, as: offer }
    - do: accept_offer
      on: $offer.offer_id
      as: handoff
      expect:
        ACCEPT-1:
          status: 200
          body:
            type: Handoff
            offer_id: $offer.offer_id
            currency: $offer.currency
            lines: $offer.lines
            total: $offer.total
            terms: $offer.terms
            expires_at: { $at_least: $offer.expires_at }
            buyer_must_confirm: true
    - do: accept_offer
      on: $offer.offer_id
      expect:
        ACCEPT-2:
          { status: 200, body: { handoff: $handoff.handoff, expires_at: $handoff.expires_at } }
    - { do: get_offer, on: $offer.offer_id, expect: { ACCEPT-4: { body: { status: accepted } } } }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: $unit }
      expect:
        ACCEPT-4: &accepted { status: 409, body: { code: offer_closed, offer_status: accepted } }
    - { do: reject_offer, on: $offer.offer_id, expect: { ACCEPT-4: *accepted } }
    - do: expire_offer
      on: $offer.offer_id
      expect:
        CLOSE-2: { status: 200, body: { type: Closed, status: expired } }
    - do: accept_offer
      on: $offer.offer_id
      expect:
        CLOSE-2: &expired { status: 410, body: { code: offer_expired } }

- id: simultaneous-accepts
  title: Accepts that arrive together get the same handoff
  needs: [accept]
  steps:
    - { do: request_offer, as: offer }
    - do: accept_offer
      on: $offer.offer_id
      as: one
      copies: 4
      together:
        ACCEPT-2: { $every: { body: { handoff: $one.handoff } } }

- id: choice-of-handoff
  title: The agent chooses among the offer's handoffs
  needs: [accept]
  steps:
    - { do: request_offer, as: offer }
    - do: accept_offer
      on: $offer.offer_id
      message: { handoffs: [carrier_pigeon] }
      expect:
        ACCEPT-3: { status: 422, body: { code: unsupported_handoff } }
    - do: accept_offer
      on: $offer.offer_id
      message: { handoffs: [carrier_pigeon, $offer.handoffs.0] }
      expect:
        ACCEPT-3: { status: 200, body: { handoff: { kind: $offer.handoffs.0 } } }

- id: accept-superseded
  title: Only the newest offer can be accepted
  needs: [accept, counters]
  steps:
    - { do: request_offer, as: first }
    - {
        do: counter_offer,
        on: $first.offer_id,
        as: next,
        message: { total: { $percent: [$first.total, 90] } },
      }
    - { do: accept_offer, on: $first.offer_id, expect: { COUNTER-5: *superseded } }
    - {
        do: accept_offer,
        on: $next.offer_id,
        expect: { ACCEPT-1: { body: { total: $next.total } } },
      }

- id: reject
  title: A rejected offer is closed for good
  needs: [offers]
  steps:
    - { do: request_offer, as: offer }
    - do: reject_offer
      on: $offer.offer_id
      message: { reason: A conformance check. }
      expect:
        CLOSE-1:
          { status: 200, body: { type: Closed, offer_id: $offer.offer_id, status: rejected } }
    - { do: get_offer, on: $offer.offer_id, expect: { CLOSE-1: { body: { status: rejected } } } }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: $unit }
      expect:
        CLOSE-1: &rejected { status: 409, body: { code: offer_closed, offer_status: rejected } }
    - { do: expire_offer, on: $offer.offer_id, expect: { CLOSE-1: *rejected } }

- id: accept-rejected
  title: A rejected offer cannot be accepted
  needs: [accept]
  steps:
    - { do: request_offer, as: offer }
    - { do: reject_offer, on: $offer.offer_id }
    - { do: accept_offer, on: $offer.offer_id, expect: { CLOSE-1: *rejected } }

- id: expire
  title: An agent may end its own offer early
  needs: [offers]
  steps:
    - { do: request_offer, as: offer }
    - do: expire_offer
      on: $offer.offer_id
      expect:
        CLOSE-2: { status: 200, body: { type: Closed, offer_id: $offer.offer_id, status: expired } }
    - { do: get_offer, on: $offer.offer_id, expect: { CLOSE-2: { body: { status: expired } } } }
    - {
        do: counter_offer,
        on: $offer.offer_id,
        message: { total: $unit },
        expect: { CLOSE-2: *expired },
      }
