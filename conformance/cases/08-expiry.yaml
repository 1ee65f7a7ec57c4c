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
