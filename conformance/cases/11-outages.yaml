# The fixture's second checkout, and the directory of `unreachable_agent`, are a service that is always down.

- id: directory-down
  title: An agent whose keys cannot be fetched is told to try again
  needs: [outage]
  covers: [PROBLEM-2]
  steps:
    - do: request_offer
      by: unreachable_agent
      impatient: true
      expect:
        UNSIGNED-4: { body: { type: { $not: Offer } } }
        SIGN-10: { status: 503, body: { code: identity_unavailable } }

- id: checkout-down
  title: An offer stands still while its checkout is called, and is acceptable after that fails
  needs: [outage]
  steps:
    - { do: request_offer, as: offer }
    - do: accept_offer
      on: $offer.offer_id
      message: { id: $id.accept, handoffs: [$offer.handoffs.1] }
      impatient: true
      meanwhile:
        - do: counter_offer
          on: $offer.offer_id
          message: { total: $unit }
          impatient: true
          expect:
            ACCEPT-5: { status: 409, body: { code: in_progress } }
        - { do: get_offer, on: $offer.offer_id, expect: { ACCEPT-5: { body: { status: open } } } }
      expect:
        ACCEPT-6: { status: 503, body: { code: checkout_unavailable } }
    - do: accept_offer
      on: $offer.offer_id
      message: { id: $id.accept, handoffs: [discount_code] }
      expect:
        ACCEPT-6: { status: 200, body: { total: $offer.total, handoff: { kind: discount_code } } }
