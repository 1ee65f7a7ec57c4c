- id: other-currency
  title: Another currency has its own list price, for the whole negotiation
  needs: [currencies, offers, counters]
  covers: [MESSAGE-2, OFFER-5, LIST-1, UNSIGNED-2]
  steps:
    - do: list_products
      message: { currency: $abroad.currency }
      expect:
        CURRENCY-1: { body: { products: { $every: { currency: $abroad.currency } } } }
    - do: request_offer
      by: nobody
      message: &abroad { currency: $abroad.currency, items: [{ sku: $abroad.sku, quantity: 1 }] }
      expect:
        CURRENCY-2:
          body: { currency: $abroad.currency, total: $abroad.list_price, tax: $abroad.tax }
    - { do: request_offer, as: offer, message: *abroad }
    - do: counter_offer
      on: $offer.offer_id
      message: { currency: $foreign_currency, total: { $percent: [$offer.total, 90] } }
      expect:
        CURRENCY-2: { status: 422, body: { code: unsupported_currency } }
    - do: counter_offer
      on: $offer.offer_id
      message: { total: { $percent: [$offer.total, 90] } }
      expect:
        CURRENCY-2:
          status: 201
          body:
            currency: $abroad.currency
            list_total: $abroad.list_price
            total: { $at_most: $offer.total }
            terms: { tax: $abroad.tax }

- id: unknown-currency
  title: The catalog refuses a currency that the store does not list
  needs: [currencies]
  steps:
    - do: list_products
      message: { currency: $foreign_currency }
      expect:
        CURRENCY-1: { status: 422, body: { code: unsupported_currency } }

- id: no-price-in-currency
  title: A product with no price in a currency is not offered in it
  needs: [fixture, currencies]
  steps:
    - do: list_products
      message: { currency: EUR }
      expect:
        CURRENCY-1: { body: { products: { $every: { sku: { $not: HELMET } } } } }
    - do: request_offer
      message: { currency: EUR, items: [{ sku: HELMET, quantity: 1 }] }
      expect:
        CURRENCY-3: { status: 422, body: { code: unknown_item } }

- id: converted-floor
  title: The floor holds in another currency, with its tax
  needs: [fixture, currencies]
  steps:
    - do: request_offer
      as: first
      message: { currency: EUR, items: [{ sku: V15, quantity: 1 }] }
    - { do: counter_offer, on: $first.offer_id, as: second, message: { total: "561.37" } }
    - { do: counter_offer, on: $second.offer_id, as: third, message: { total: "614.58" } }
    - do: counter_offer
      on: $third.offer_id
      message: { total: "614.58" }
      expect:
        # 561.37 dollars at 0.92, with 19% tax.
        FLOOR-1: { body: { total: { $at_least: "614.59" } } }
