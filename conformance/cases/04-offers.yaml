- id: offer
  title: A signed agent gets an offer for what it asked
  needs: [offers]
  each_product: true
  covers: [MESSAGE-1, MESSAGE-2, OFFER-5, LIST-1, DISCLOSE-1, DISCLOSE-2, LEAK-2]
  steps:
    - do: request_offer
      as: offer
      message: { id: $id.request }
      expect:
        OFFER-1:
          status: 201
          body:
            type: Offer
            version: "0.1"
            in_reply_to: $id.request
            status: open
            buyer_type: consumer
            currency: $product.currency
            lines: [{ sku: $product.sku, quantity: 1 }]
            counters_left: { $at_most: $store.policy.max_counter_offers }
            handoffs: { length: { $at_least: 1 } }
    - do: get_offer
      on: $offer.offer_id
      expect:
        OFFER-6:
          status: 200
          body:
            offer_id: $offer.offer_id
            status: open
            lines: $offer.lines
            total: $offer.total
            terms: $offer.terms
            expires_at: $offer.expires_at

- id: repeated-sku
  title: Repeated SKUs are summed into one line
  needs: [offers]
  covers: [MESSAGE-2]
  steps:
    - do: request_offer
      message: { items: [{ sku: $product.sku, quantity: 1 }, { sku: $product.sku, quantity: 2 }] }
      expect:
        OFFER-2: { status: 201, body: { lines: [{ sku: $product.sku, quantity: 3 }] } }

- id: unknown-item
  title: An unknown SKU and a foreign currency are refused
  needs: [offers]
  steps:
    - do: request_offer
      message: { items: [{ sku: $new_id, quantity: 1 }] }
      expect:
        OFFER-3: { status: 422, body: { code: unknown_item } }
    - do: request_offer
      message: { currency: $foreign_currency }
      expect:
        OFFER-3: { status: 422, body: { code: unsupported_currency } }

- id: gtin
  title: An item may be named by its GTIN, in any length
  needs: [fixture, gtin]
  steps:
    - do: request_offer
      message:
        requires: [gtin]
        items:
          - { gtin: "036000291452", quantity: 1 }
          - { gtin: "0036000291452", quantity: 1 }
          - { sku: V15, gtin: "2000000001005", quantity: 1 }
      expect:
        GTIN-1: { status: 201, body: { lines: [{ sku: V15, quantity: 3 }] } }
    - do: request_offer
      message: { items: [{ gtin: "2000000001005", quantity: 1 }] }
      expect:
        GTIN-2: { status: 422, body: { code: ambiguous_item } }
    - do: list_products
      message: { query: "036000291452" }
      expect:
        GTIN-3: { body: { products: [{ sku: V15 }] } }

- id: unknown-gtin
  title: An unknown GTIN, and an item with no name, are refused
  needs: [offers, gtin]
  steps:
    - do: request_offer
      message: { items: [{ gtin: "02999999999990", quantity: 1 }] }
      expect:
        GTIN-2: { status: 422, body: { code: unknown_item } }
    - do: request_offer
      message: { items: [{ quantity: 1 }] }
      expect:
        GTIN-2: { status: 400, body: { code: invalid_message } }

- id: unavailable-item
  title: More than the store has is refused, with no word of how many it has
  needs: [fixture]
  steps:
    - do: request_offer
      message: { items: [{ sku: FAN, quantity: 1 }] }
      expect:
        OFFER-3: { status: 422, body: { code: item_unavailable } }
    - do: request_offer
      message: { items: [{ sku: KETTLE, quantity: 9000 }] }
      expect:
        OFFER-3: { status: 422, body: { code: item_unavailable } }
        LEAK-2: { text: { $not: { $matches: '\b4321\b' } } }

- id: declined
  title: A store that makes no offer gives list prices and its reason
  needs: [fixture]
  steps:
    - do: request_offer
      message: { market: JP }
      expect:
        OFFER-4:
          status: 200
          body: { type: ListPrices, reasons: { $some: { code: market_not_served } } }

- id: no-such-offer
  title: An offer that does not exist is not found
  needs: [identity]
  steps:
    - do: get_offer
      on: $new_id
      expect:
        OFFER-7: &not-found { status: 404, body: { code: offer_not_found } }
    - { do: counter_offer, on: $new_id, message: { total: $unit }, expect: { OFFER-7: *not-found } }
    - { do: reject_offer, on: $new_id, expect: { OFFER-7: *not-found } }

- id: anothers-offer
  title: Another agent's offer is answered like one that does not exist
  needs: [offers, other_agent]
  steps:
    - { do: request_offer, as: offer }
    - { do: get_offer, by: other_agent, on: $new_id, as: nothing, expect: { OFFER-7: *not-found } }
    - do: get_offer
      by: other_agent
      on: $offer.offer_id
      expect:
        OFFER-7: { status: 404, body: { code: offer_not_found, title: $nothing.title } }
    - { do: expire_offer, by: other_agent, on: $offer.offer_id, expect: { OFFER-7: *not-found } }
    - { do: get_offer, on: $offer.offer_id, expect: { OFFER-7: { body: { status: open } } } }

- id: offer-ids
  title: Offer ids are long and new, and no route lists them
  needs: [offers]
  doors: [http]
  steps:
    - { do: request_offer, as: first }
    - do: request_offer
      expect:
        OFFER-8:
          status: 201
          body: { offer_id: { $not: $first.offer_id, $matches: "^[A-Za-z0-9._~-]{20,200}$" } }
    - do: fetch
      by: agent
      on: $store.offer_endpoint
      expect:
        OFFER-8: { status: { $at_least: 400 } }

- id: european-label
  title: A consumer in the European Union gets a label, and it stays through the haggling
  needs: [offers]
  covers: [DISCLOSE-4, DISCLOSE-5]
  steps:
    - do: request_offer
      as: offer
      message: { market: DE, language: de }
      expect:
        DISCLOSE-3:
          status: 201
          body:
            {
              disclosure:
                { labels: { $some: { market: { $any: [DE, EU] }, text: { $matches: '\S' } } } },
            }
    - { do: get_offer, on: $offer.offer_id }

- id: new-york-label
  title: A consumer in New York gets the words that its law prescribes
  needs: [fixture]
  covers: [DISCLOSE-4]
  steps:
    - do: request_offer
      as: offer
      expect:
        DISCLOSE-3:
          body:
            disclosure:
              labels:
                $some:
                  {
                    market: US-NY,
                    text: THIS PRICE WAS SET BY AN ALGORITHM USING YOUR PERSONAL DATA,
                  }
    - { do: counter_offer, on: $offer.offer_id, as: offer, message: { total: "1.00" } }
    - { do: accept_offer, on: $offer.offer_id }

- id: label-for-unreal-market
  title: A consumer who names a state that does not exist gets the labels of the whole country
  needs: [fixture]
  steps:
    - do: request_offer
      message: { market: US-ZZ }
      expect:
        DISCLOSE-3:
          status: 201
          body: { disclosure: { labels: { $some: { market: US-NY } } } }

- id: delivery-window-unmet
  title: A delivery window that cannot be met still gets an offer, which says so
  needs: [offers, delivery_window]
  steps:
    - do: request_offer
      message: { requires: [delivery_window], delivery_window: { latest: "2020-01-01" } }
      expect:
        DELIVERY-1:
          status: 201
          body:
            $any:
              - reasons: { $some: { code: delivery_window_unmet } }
                terms: { delivery: { earliest: { $at_least: "2020-01-02" } } }
              - reasons: { $some: { code: delivery_unconfirmed } }
                terms: { delivery: { $present: false } }

- id: delivery-window-met
  title: A delivery window that can be met holds the offer's dates
  needs: [fixture, delivery_window]
  steps:
    - do: request_offer
      message: { delivery_window: { earliest: "2099-01-04", latest: "2099-01-08" } }
      expect:
        DELIVERY-1:
          body:
            {
              terms:
                {
                  delivery:
                    { earliest: { $at_least: "2099-01-04" }, latest: { $at_most: "2099-01-08" } },
                },
            }
    - do: request_offer
      message: { delivery_window: { earliest: "2099-01-08", latest: "2099-01-04" } }
      expect:
        DELIVERY-1: { status: 400, body: { code: invalid_message } }

- id: quote-page
  title: A business offer's quote can be read without a signature, and does not give its id
  needs: [fixture]
  doors: [http]
  steps:
    - { do: request_offer, message: { buyer_type: business }, as: offer }
    - do: fetch
      on: $offer.quote_url
      expect:
        QUOTE-1: { status: 200, text: { $contains: $offer.total } }
        QUOTE-2: { text: { $not: { $contains: $offer.offer_id } } }
    - do: fetch
      on: /agent-offers/quotes/no-such-quote
      expect:
        QUOTE-1: { status: 404 }
