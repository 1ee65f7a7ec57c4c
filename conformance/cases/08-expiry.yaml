- id: lapsed-offer
  title: An offer ends at its expiry, and its first answer is still replayed
  needs: [wait]
  steps:
    - { do: request_offer, as: offer, message: { id: $id.request } }
  wait_until: $offer.expires_at
  afterwards:
    - do: counter_offer
      on: $offer.offer_id
      message: { total: $unit }
      expect:
        EXPIRY-2: &expired { status: 410, body: { code: offer_expired } }
    - {
        do: get_offer,
        on: $offer.offer_id,
        expect: { EXPIRY-2: { status: 200, body: { status: expired } } },
      }
    - { do: reject_offer, on: $offer.offer_id, expect: { EXPIRY-2: *expired } }
    - { do: request_offer, message: { id: $id.request }, expect: { REPLAY-1: { body: $offer } } }

- id: last-moment
  title: An offer can be accepted shortly before it expires
  needs: [accept, wait]
  steps:
    - { do: request_offer, as: offer }
  wait_until: { $before: [$offer.expires_at, 10] }
  afterwards:
    - do: accept_offer
      on: $offer.offer_id
      expect:
        EXPIRY-1: { status: 200 }
        ACCEPT-1: { body: { total: $offer.total } }

- id: late-accept
  title: An expired offer cannot be accepted
  needs: [accept, wait]
  steps:
    - { do: request_offer, as: offer }
  wait_until: $offer.expires_at
  afterwards:
    - { do: accept_offer, on: $offer.offer_id, expect: { EXPIRY-3: *expired } }

- id: lapsed-handoff
  title: An accepted offer ends with its handoff
  needs: [accept, wait]
  steps:
    - { do: request_offer, as: offer }
    - { do: accept_offer, on: $offer.offer_id, as: handoff }
  wait_until: $handoff.expires_at
  afterwards:
    - { do: accept_offer, on: $offer.offer_id, expect: { EXPIRY-3: *expired } }
    - { do: get_offer, on: $offer.offer_id, expect: { EXPIRY-2: { body: { status: expired } } } }

# A store need not have the route. If it refuses the withdrawal, these are not checked.
- id: withdrawn-offer
  title: A withdrawn offer says so, and its first answer is still replayed
  needs: [merchant]
  steps:
    - { do: request_offer, as: offer, message: { id: $id.request } }
    - &withdraw { do: withdraw, message: { offer_id: $offer.offer_id } }
    - do: get_offer
      on: $offer.offer_id
      expect:
        WITHDRAW-1: &withdrawn
          body: { status: expired, total: $offer.total, reasons: { $some: { code: withdrawn } } }
    - {
        do: counter_offer,
        on: $offer.offer_id,
        message: { total: $unit },
        expect: { WITHDRAW-1: *expired },
      }
    - { do: request_offer, message: { id: $id.request }, expect: { REPLAY-1: { body: $offer } } }
    - { <<: *withdraw, expect: { WITHDRAW-3: { status: 200, body: { withdrawn: 0 } } } }

- id: withdrawn-code
  title: The code of a withdrawn offer does not work
  needs: [fixture, accept, merchant]
  steps:
    - { do: request_offer, as: offer }
    - &accept { do: accept_offer, on: $offer.offer_id, as: handoff }
    - *withdraw
    - { do: get_offer, on: $offer.offer_id, expect: { WITHDRAW-1: *withdrawn } }
    - &hold
      do: hold
      message:
        code: $handoff.handoff.code
        order_id: $id.order
        currency: $offer.currency
        lines: [{ sku: $product.sku, quantity: 1, unit_price: $product.list_price }]
      expect: { WITHDRAW-2: *expired }

- id: withdrawn-while-held
  title: An order that holds a withdrawn offer may go on, until it lets go
  needs: [fixture, accept, merchant]
  steps:
    - { do: request_offer, as: offer }
    - *accept
    - { <<: *hold, as: held, expect: { CODE-2: { status: 200 } } }
    - *withdraw
    - { <<: *hold, expect: { WITHDRAW-2: { body: { redemption_id: $held.redemption_id } } } }
    - { do: release, on: $held.redemption_id }
    - *hold
