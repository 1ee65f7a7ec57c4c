- id: message-id
  title: A message id of the wrong form is refused
  needs: [identity]
  steps:
    - do: request_offer
      message: { id: short }
      expect:
        MESSAGE-3: &invalid { status: 400, body: { code: invalid_message } }
    - do: request_offer
      message: { id: "this id has spaces in it" }
      expect:
        MESSAGE-3: *invalid
    - do: request_offer
      message: { id: { $repeat: [a, 129] } }
      expect:
        MESSAGE-3: *invalid

- id: message-without-id
  title: Over HTTP a message needs an id
  needs: [identity]
  doors: [http]
  steps:
    - do: request_offer
      message: { id: null }
      expect:
        MESSAGE-3: *invalid

- id: type-and-version
  title: A type and a version must be right if they are sent
  needs: [product]
  doors: [http]
  steps:
    - do: request_offer
      by: nobody
      message: { type: OfferRequest, version: "0.1" }
      expect:
        MESSAGE-4: { status: 200 }
    - do: request_offer
      by: nobody
      message: { type: Accept }
      expect:
        MESSAGE-4: *invalid
    - do: request_offer
      by: nobody
      message: { version: "99.9" }
      expect:
        MESSAGE-4: { status: 400, body: { code: unsupported_version } }

- id: unknown-field
  title: An unknown field is ignored
  needs: [product]
  steps:
    - do: request_offer
      by: nobody
      message: { gift_wrap: { colour: green } }
      expect:
        MESSAGE-5: { status: 200, body: { lines: [{ sku: $product.sku }] } }

- id: required-feature
  title: A message that requires a feature the store lacks is refused
  needs: [identity]
  steps:
    - do: request_offer
      message: { requires: [no_such_feature] }
      expect:
        MESSAGE-6: { status: 422, body: { code: unsupported_feature } }

- id: invalid-fields
  title: A refusal names each field that is wrong
  needs: [identity]
  covers: [PROBLEM-1]
  steps:
    - do: request_offer
      message: { items: [{ sku: $product.sku, quantity: 0 }], buyer_type: wholesaler }
      expect:
        MESSAGE-7:
          status: 400
          body: { code: invalid_message }
          text: { $matches: 'quantity[\s\S]*buyer_type|buyer_type[\s\S]*quantity' }
    - do: request_offer
      message: { items: [] }
      expect:
        MESSAGE-7: *invalid
    - do: request_offer
      message: { items: [{ sku: $product.sku, quantity: 1.5 }] }
      expect:
        MESSAGE-7: *invalid

- id: not-json
  title: A body that is not a JSON object is refused
  doors: [http]
  steps:
    - {
        do: request_offer,
        by: nobody,
        raw: '{"items": [',
        message: { items: null },
        expect: { MESSAGE-7: *invalid },
      }
    - {
        do: request_offer,
        by: nobody,
        raw: "[]",
        message: { items: null },
        expect: { MESSAGE-7: *invalid },
      }

- id: limits
  title: A message over a limit is refused
  needs: [product]
  steps:
    - do: request_offer
      by: nobody
      message: { items: [{ sku: $product.sku, quantity: 1000001 }] }
      expect:
        MESSAGE-8: *invalid
    - do: request_offer
      by: nobody
      message: { items: { $repeat: [{ sku: x, quantity: 1 }, 251] } }
      expect:
        MESSAGE-8: *invalid
    - do: request_offer
      by: nobody
      message: { items: { $repeat: [{ sku: $product.sku, quantity: 600000 }, 2] } }
      expect:
        MESSAGE-8: *invalid
    - do: request_offer
      by: nobody
      message: { padding: { $repeat: [x, 65537] } }
      expect:
        MESSAGE-8: { status: 413, body: { code: too_large } }

- id: money
  title: A bid is a plain decimal or a JSON number, in whole minor units
  needs: [counters]
  steps:
    - { do: request_offer, as: offer }
    - {
        do: counter_offer,
        on: $offer.offer_id,
        message: { total: "1.00001" },
        expect: { MESSAGE-9: *invalid },
      }
    - {
        do: counter_offer,
        on: $offer.offer_id,
        message: { total: "-1" },
        expect: { MESSAGE-9: *invalid },
      }
    - {
        do: counter_offer,
        on: $offer.offer_id,
        message: { total: "1,000" },
        expect: { MESSAGE-9: *invalid },
      }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: { $number: [$offer.total] } }
      expect:
        MESSAGE-9: { body: { type: Offer, total: $offer.total } }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: "1.00000" }
      expect:
        MESSAGE-9: { body: { type: Offer } }

- id: wrong-route
  title: An unknown route and a wrong method get problems
  doors: [http]
  steps:
    - do: fetch
      on: /agent-offers/no-such-route
      expect:
        PROBLEM-3: { status: 404, body: { code: not_found } }
    - do: fetch
      on: $store.offer_endpoint
      expect:
        PROBLEM-3:
          {
            status: 405,
            body: { code: method_not_allowed },
            headers: { allow: { $matches: POST } },
          }
