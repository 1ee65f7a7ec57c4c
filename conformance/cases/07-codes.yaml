# Each case begins by showing that this API redeems the code: a platform may issue codes of its own.

- id: merchant-token
  title: The merchant's API needs its token
  needs: [merchant]
  doors: [http]
  steps:
    - do: hold
      by: nobody
      message: { code: NONE, order_id: $new_id, currency: USD, lines: [] }
      expect:
        CODE-1: { status: 401, body: { code: unauthorized } }

- id: redemption
  title: A code is held, confirmed, and then spent for good
  needs: [accept, counters, merchant]
  steps:
    - &offer { do: request_offer, as: offer }
    - &bid {
        do: counter_offer,
        on: $offer.offer_id,
        as: offer,
        message: { total: { $percent: [$offer.total, 95] } },
      }
    - &accept {
        do: accept_offer,
        on: $offer.offer_id,
        as: handoff,
        message: { handoffs: [discount_code] },
      }
    - &try
      do: hold
      message: &cart
        code: $handoff.handoff.code
        currency: $offer.currency
        lines: [{ sku: $product.sku, quantity: 1, unit_price: $offer.list_total }]
        dry_run: true
    - do: hold
      as: held
      message: &order { <<: *cart, dry_run: null, order_id: $id.order }
      expect:
        FLOOR-2:
          {
            body: { discount: { $at_most: &saving { $minus: [$offer.list_total, $offer.total] } } },
          }
        CODE-2:
          status: 200
          body:
            redemption_id: { $present: true }
            offer_id: $offer.offer_id
            discount: *saving
            lines: [{ sku: $product.sku, quantity: 1, discount: *saving }]
    - {
        do: hold,
        message: *order,
        expect: { CODE-5: { body: { redemption_id: $held.redemption_id } } },
      }
    - do: hold
      message: &another-order { <<: *order, order_id: $id.another }
      expect:
        CODE-5: &used { status: 409, body: { code: code_used } }
    - &confirm
      do: confirm
      on: $held.redemption_id
      expect:
        CODE-7: { status: 200, body: { status: confirmed, offer_id: $offer.offer_id } }
    - *confirm
    - { do: get_offer, on: $offer.offer_id, expect: { CODE-7: { body: { status: redeemed } } } }
    - do: release
      on: $held.redemption_id
      expect:
        CODE-7: &closed { status: 409, body: { code: redemption_closed } }
    - { do: hold, message: *order, expect: { CODE-7: *used } }
    - do: accept_offer
      on: $offer.offer_id
      expect:
        CODE-7: { status: 409, body: { code: offer_closed, offer_status: redeemed } }

- id: release
  title: A released code is free for another order
  needs: [accept, counters, merchant]
  doors: [http]
  steps:
    - *offer
    - *bid
    - *accept
    - { do: hold, as: held, message: *order }
    - &release
      do: release
      on: $held.redemption_id
      expect:
        CODE-8: { status: 200, body: { status: released } }
    - *release
    - { do: hold, as: second, message: *another-order, expect: { CODE-8: { status: 200 } } }
    - { do: confirm, on: $held.redemption_id, expect: { CODE-8: *closed } }
    - { do: release, on: $second.redemption_id }
    - do: confirm
      on: $new_id
      expect:
        CODE-8: { status: 404, body: { code: redemption_not_found } }

- id: carts
  title: The discount follows the cart, and a dry run holds nothing
  needs: [accept, counters, merchant]
  doors: [http]
  steps:
    - *offer
    - *bid
    - *accept
    - *try
    - do: hold
      message: { <<: *cart, order_id: $id.another }
      expect:
        CODE-9: { status: 200, body: { redemption_id: { $present: false }, discount: *saving } }
    - do: hold
      message: { <<: *cart, lines: [{ sku: $new_id, quantity: 1, unit_price: $offer.list_total }] }
      expect:
        CODE-3: &mismatch { status: 422, body: { code: cart_mismatch } }
    - {
        do: hold,
        message: { <<: *cart, currency: $foreign_currency },
        expect: { CODE-3: *mismatch },
      }
    - do: hold
      message:
        <<: *cart
        lines:
          - { sku: $product.sku, quantity: 5, unit_price: $offer.list_total }
          - { sku: $new_id, quantity: 1, unit_price: $offer.list_total }
          - { sku: "", quantity: 0.5, unit_price: "3.1415" }
          - { quantity: 1, unit_price: "-5" }
      expect:
        CODE-4: { body: { discount: *saving } }
    - do: hold
      message: { <<: *cart, lines: [{ sku: $product.sku, quantity: 1, unit_price: "0.00000" }] }
      expect:
        MESSAGE-9: { status: 200 }
    - do: hold
      message:
        <<: *cart
        lines:
          [{ sku: $product.sku, quantity: 1, unit_price: { $percent: [$offer.list_total, 200] } }]
      expect:
        CODE-2: *mismatch
    - do: hold
      message:
        {
          <<: *cart,
          lines: [{ sku: $product.sku, quantity: 1, unit_price: { $percent: [$offer.total, 90] } }],
        }
      expect:
        FLOOR-2: &nothing-off { body: { discount: { $not: { $at_least: $unit } } } }
    - do: hold
      message:
        <<: *cart
        lines:
          - { sku: $product.sku, quantity: 1, unit_price: $offer.list_total }
          - { sku: $product.sku, quantity: 1, unit_price: $offer.total }
      expect:
        CODE-4: { status: 200, <<: *nothing-off }
    - do: hold
      message: { <<: *cart, code: { $mistyped: [$handoff.handoff.code] } }
      expect:
        CODE-6: { status: 200, body: { offer_id: $offer.offer_id } }
    - do: hold
      message: { <<: *cart, code: $new_id }
      expect:
        CODE-6: { status: 422, body: { code: code_invalid } }
    - { do: hold, as: held, message: *order, expect: { CODE-9: { status: 200 } } }
    - &give-back { do: release, on: $held.redemption_id }

- id: price-rise
  title: A code makes up an ordinary price rise, and no more
  needs: [accept, merchant, fixture]
  doors: [http]
  steps:
    - *offer
    - *accept
    - do: hold
      message:
        <<: *cart
        lines:
          - {
              sku: $product.sku,
              quantity: 1,
              unit_price: &risen { $percent: [$offer.list_total, 110] },
            }
      expect:
        CODE-2: { status: 200, body: { discount: { $minus: [*risen, $offer.total] } } }
    - do: hold
      message:
        <<: *cart
        lines:
          [{ sku: $product.sku, quantity: 1, unit_price: { $percent: [$offer.list_total, 111] } }]
      expect:
        CODE-2: *mismatch

- id: race-for-a-code
  title: Of orders that bring one code together, one wins
  needs: [accept, merchant]
  doors: [http]
  steps:
    - *offer
    - *accept
    - *try
    - do: hold
      copies: 4
      message: { <<: *order, order_id: $new_id }
      together:
        CODE-5: { $one: { status: 200 }, $every: { $any: [{ status: 200 }, *used] } }

- id: two-codes
  title: An order holds one code at most
  needs: [accept, merchant]
  doors: [http]
  steps:
    - *offer
    - *accept
    - { do: hold, as: held, message: *order }
    - *offer
    - *accept
    - { do: hold, message: *order, expect: { CODE-5: *used } }
    - *give-back

- id: revoked-code
  title: Expire revokes the code
  needs: [accept, merchant]
  steps:
    - *offer
    - *accept
    - *try
    - { do: expire_offer, on: $offer.offer_id }
    - {
        do: hold,
        message: *order,
        expect: { EXPIRY-4: &late { status: 410, body: { code: offer_expired } } },
      }

- id: late-code
  title: No checkout begins after the handoff expires
  needs: [accept, merchant, wait]
  doors: [http]
  steps: [*offer, *accept, *try]
  wait_until: $handoff.expires_at
  afterwards:
    - { do: hold, message: *order, expect: { EXPIRY-4: *late } }

- id: checkout-begun-in-time
  title: The order that holds a code may finish soon after expiry
  needs: [accept, merchant, wait]
  doors: [http]
  steps: [*offer, *accept, { do: hold, as: held, message: *order }]
  wait_until: $handoff.expires_at
  afterwards:
    - {
        do: hold,
        message: *order,
        expect: { CODE-10: { body: { redemption_id: $held.redemption_id } } },
      }
    - { do: hold, message: *another-order, expect: { CODE-10: *used } }
    - { do: confirm, on: $held.redemption_id, expect: { CODE-10: { status: 200 } } }
    - { do: get_offer, on: $offer.offer_id, expect: { CODE-10: { body: { status: redeemed } } } }
