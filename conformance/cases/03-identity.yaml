- id: unsigned
  title: An unsigned agent gets the catalog's prices
  needs: [product]
  each_product: true
  covers: [UNSIGNED-2]
  steps:
    - do: request_offer
      by: nobody
      expect:
        UNSIGNED-1: &list-prices
          status: 200
          body: { type: ListPrices, pricing: list, offer_id: { $present: false } }
        SIGN-8:
          headers: { accept-signature: { $present: true } }
          body: { reasons: { $some: { code: signature_required } } }
    - do: request_offer
      by: nobody
      message: { buyer_type: business, items: [{ sku: $product.sku, quantity: 60 }] }
      expect:
        UNSIGNED-1: *list-prices

- id: unsigned-follow-up
  title: An unsigned agent can neither read nor move an offer
  needs: [offers]
  covers: [PROBLEM-2]
  steps:
    - { do: request_offer, as: offer }
    - do: get_offer
      by: nobody
      on: $offer.offer_id
      expect: &needs-signature
        UNSIGNED-3: &no-price { body: { total: { $present: false } } }
        SIGN-9: { status: 403, body: { code: signature_required } }
    - {
        do: counter_offer,
        by: nobody,
        on: $offer.offer_id,
        message: { total: $unit },
        expect: *needs-signature,
      }
    - { do: reject_offer, by: nobody, on: $offer.offer_id, expect: *needs-signature }
    - { do: expire_offer, by: nobody, on: $offer.offer_id, expect: *needs-signature }
    - do: get_offer
      on: $offer.offer_id
      signature: &weak { components: ["@authority", signature-agent], nonce: null }
      expect: *needs-signature

- id: unsigned-accept
  title: An unsigned agent cannot accept an offer
  needs: [accept]
  steps:
    - { do: request_offer, as: offer }
    - { do: accept_offer, by: nobody, on: $offer.offer_id, expect: *needs-signature }

- id: unsigned-replay
  title: A signed agent's message, sent again unsigned, gets list prices
  needs: [offers]
  steps:
    - { do: request_offer, message: { id: $id.first } }
    - {
        do: request_offer,
        by: nobody,
        message: { id: $id.first },
        expect: { UNSIGNED-1: *list-prices },
      }

- id: bound-signatures
  title: A bound signature gets an offer, in each of its forms
  needs: [offers]
  steps:
    - do: request_offer
      signature: { nonce: null }
      expect:
        SIGN-1: &offer { status: 201, body: { type: Offer } }
    - { do: request_offer, signature: { agent_form: string }, expect: { SIGN-1: *offer } }
    - do: request_offer
      signature:
        { components: ["@method", "@target-uri", content-digest, signature-agent], nonce: null }
      expect:
        SIGN-1: *offer

- id: one-identity
  title: Both forms of Signature-Agent name one agent
  needs: [offers]
  steps:
    - { do: request_offer, as: offer }
    - do: get_offer
      on: $offer.offer_id
      signature: { agent_form: string }
      expect:
        SIGN-1: { status: 200, body: { offer_id: $offer.offer_id } }

- id: directory-with-a-query
  title: A query in the directory's URL is taken, and makes no new agent
  needs: [fixture]
  steps:
    - do: request_offer
      as: offer
      signature: { agent_query: "?v=2" }
      expect:
        SIGN-11: *offer
    - do: get_offer
      on: $offer.offer_id
      expect:
        SIGN-11: { status: 200, body: { offer_id: $offer.offer_id } }

- id: advertised-components
  title: The components in discovery bind a request with a body, and one without
  needs: [offers]
  steps:
    - do: request_offer
      as: offer
      signature: &advertised { components: $store.identity.components, nonce: null }
      expect:
        SIGN-12: *offer
    - do: get_offer
      on: $offer.offer_id
      signature: *advertised
      expect:
        SIGN-12: { status: 200, body: { offer_id: $offer.offer_id } }

- id: untagged-signature
  title: A signature without the tag, such as UCP's, gets list prices
  needs: [product]
  doors: [http]
  steps:
    - do: request_offer
      by: nobody
      headers:
        ucp-agent: profile="https://agent.example/.well-known/ucp"
        signature-input: sig1=("@method" "@authority" "@path" "ucp-agent");keyid="key-1"
        signature: "sig1=:AAAA:"
      expect:
        SIGN-13:
          {
            status: 200,
            body: { type: ListPrices, reasons: { $some: { code: signature_required } } },
          }

- id: single-use-signature
  title: A nonce serves one message
  needs: [offers]
  steps:
    - do: request_offer
      as: offer
      message: { id: $id.first }
      signature: &single-use { components: ["@authority", signature-agent], nonce: $id.nonce }
      expect:
        SIGN-2: *offer
    - do: request_offer
      message: { id: $id.first }
      signature: *single-use
      expect:
        SIGN-2: { body: { offer_id: $offer.offer_id } }
    - do: request_offer
      signature: *single-use
      expect:
        SIGN-2: { status: 429, body: { code: signature_reused } }

- id: weak-signature
  title: A signature that binds nothing and has no nonce gets list prices
  needs: [identity]
  steps:
    - do: request_offer
      signature: *weak
      expect: &is-weak
        UNSIGNED-4: &no-offer { body: { type: { $not: Offer } } }
        SIGN-3:
          { status: 200, body: { type: ListPrices, reasons: { $some: { code: signature_weak } } } }

- id: stale-signature
  title: A signature that is ten minutes old gets list prices
  needs: [identity]
  steps:
    - { do: request_offer, signature: { created: -600, expires: 600 }, expect: *is-weak }

- id: expired-signature
  title: An expired signature is refused
  needs: [identity]
  steps:
    - do: request_offer
      signature: { created: -900, expires: -600 }
      expect: &is-invalid
        UNSIGNED-4: *no-offer
        SIGN-4: { status: 403, body: { code: signature_invalid } }

- id: future-signature
  title: A signature made an hour from now is refused
  needs: [identity]
  steps:
    - { do: request_offer, signature: { created: 3600, expires: 3900 }, expect: *is-invalid }

- id: lifted-signature
  title: A signature made for another body, host or path is refused
  needs: [identity]
  steps:
    - { do: request_offer, signature: { made_for: another_body }, expect: *is-invalid }
    - { do: request_offer, signature: { made_for: another_host }, expect: *is-invalid }
    - { do: request_offer, signature: { made_for: another_path }, expect: *is-invalid }

- id: uncovered-signature
  title: A signature that covers no authority, or not its agent, is refused
  needs: [identity]
  steps:
    - do: request_offer
      signature: { components: ["@method", "@path", content-digest, signature-agent] }
      expect: *is-invalid
    - do: request_offer
      signature: { components: ["@authority", "@method", "@path", content-digest] }
      expect: *is-invalid

- id: unknown-key
  title: A key that the agent does not publish is refused
  needs: [identity]
  steps:
    - { do: request_offer, signature: { key: unknown }, expect: *is-invalid }

- id: malformed-signature
  title: Signature headers that cannot be parsed are refused
  needs: [identity]
  doors: [http]
  steps:
    - do: request_offer
      headers: { signature-input: "sig1=(((" }
      expect:
        UNSIGNED-4: *no-offer
        SIGN-5: { status: 400, body: { code: signature_malformed } }

- id: several-signatures
  title: A strong signature counts although one before it fails
  needs: [offers]
  steps:
    - { do: request_offer, signature: { after_a_bad_one: true }, expect: { SIGN-6: *offer } }

- id: algorithms
  title: Ed25519, P-256 and RSA-PSS keys all work
  needs: [fixture]
  steps:
    - { do: request_offer, expect: { SIGN-7: *offer } }
    - { do: request_offer, signature: { key: p256 }, expect: { SIGN-7: *offer } }
    - { do: request_offer, signature: { key: rsa }, expect: { SIGN-7: *offer } }

- id: rate-limit
  title: An agent that is over its limit can still read and close its offers, and holds up no other
  needs: [fixture]
  covers: [PROBLEM-2]
  steps:
    - { do: request_offer, by: other_agent, as: offer }
    - do: request_offer
      by: other_agent
      impatient: true
      until: { status: 429 }
      expect:
        RATE-1: { body: { code: rate_limited, retry_after: { $at_least: 1 } } }
    - do: get_offer
      by: other_agent
      on: $offer.offer_id
      impatient: true
      expect:
        RATE-2: { status: 200, body: { status: open } }
    - do: reject_offer
      by: other_agent
      on: $offer.offer_id
      impatient: true
      expect:
        RATE-2: { status: 200, body: { type: Closed } }
    - { do: request_offer, impatient: true, expect: { RATE-1: *offer } }
