- id: replay-request
  title: A request that is sent again gets its first answer, even after the offer has closed
  needs: [offers]
  steps:
    - { do: request_offer, as: offer, message: { id: $id.request } }
    - do: request_offer
      message: { id: $id.request }
      expect:
        REPLAY-1: &first { status: 201, body: $offer, replayed: true }
    - { do: reject_offer, on: $offer.offer_id, as: closed, message: { id: $id.reject } }
    - do: reject_offer
      on: $offer.offer_id
      message: { id: $id.reject }
      expect:
        REPLAY-1: { status: 200, body: $closed, replayed: true }
    - { do: request_offer, message: { id: $id.request }, expect: { REPLAY-1: *first } }

- id: replay-counter
  title: A counter-offer that is sent again spends no round
  needs: [counters]
  steps:
    - { do: request_offer, as: first }
    - do: counter_offer
      on: $first.offer_id
      as: next
      message: &bid { id: $id.counter, total: { $percent: [$first.total, 90] } }
    - do: counter_offer
      on: $first.offer_id
      message: *bid
      expect:
        REPLAY-1: { status: 201, body: $next, replayed: true }
    - { do: get_offer, on: $next.offer_id, expect: { REPLAY-1: { body: { status: open } } } }

- id: replay-accept
  title: An Accept that is sent again gets its first answer
  needs: [accept]
  steps:
    - { do: request_offer, as: offer }
    - { do: accept_offer, on: $offer.offer_id, as: handoff, message: { id: $id.accept } }
    - do: accept_offer
      on: $offer.offer_id
      message: { id: $id.accept }
      expect:
        REPLAY-1: { status: 200, body: $handoff, replayed: true }

- id: reused-id
  title: An id cannot serve another message or another operation
  needs: [offers]
  steps:
    - { do: request_offer, as: offer, message: { id: $id.one } }
    - do: request_offer
      message: { id: $id.one, items: [{ sku: $product.sku, quantity: 2 }] }
      expect:
        REPLAY-2: &reused { status: 422, body: { code: message_id_reused } }
    - {
        do: reject_offer,
        on: $offer.offer_id,
        message: { id: $id.one },
        expect: { REPLAY-2: *reused },
      }

- id: simultaneous-copies
  title: Copies of a message that arrive together make one offer
  needs: [offers]
  steps:
    - do: request_offer
      as: one
      copies: 4
      message: { id: $id.request }
      together:
        REPLAY-3: { $every: { body: $one } }

- id: refusal-not-stored
  title: A refused message leaves its id free
  needs: [offers]
  steps:
    - do: request_offer
      message: { id: $id.one, items: [{ sku: $new_id, quantity: 1 }] }
      expect:
        OFFER-3: { status: 422 }
    - do: request_offer
      message: { id: $id.one }
      expect:
        REPLAY-4: { body: { code: { $not: { $any: [message_id_reused, unknown_item] } } } }

- id: ids-belong-to-agents
  title: Two agents may use one id
  needs: [offers, other_agent]
  steps:
    - { do: request_offer, as: offer, message: { id: $id.one } }
    - do: request_offer
      by: other_agent
      message: { id: $id.one }
      expect:
        REPLAY-5:
          { body: { offer_id: { $not: $offer.offer_id }, code: { $not: message_id_reused } } }

- id: replay-through-the-other-door
  title: A message sent over HTTP is a replay over MCP, and the offer goes on there
  needs: [offers]
  doors: [mcp]
  steps:
    - { do: request_offer, door: http, as: offer, message: { id: $id.request } }
    - do: request_offer
      message: { id: $id.request }
      expect:
        REPLAY-6: { body: $offer, replayed: true }
    - { do: reject_offer, on: $offer.offer_id, expect: { MCP-2: { body: { status: rejected } } } }
    - {
        do: get_offer,
        door: http,
        on: $offer.offer_id,
        expect: { MCP-2: { body: { status: rejected } } },
      }
