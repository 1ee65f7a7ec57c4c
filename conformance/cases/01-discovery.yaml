- id: discovery
  title: The well-known document describes the store
  doors: [http]
  steps:
    - do: fetch
      on: /.well-known/agent-offers.json
      expect:
        DISCOVERY-1:
          status: 200
          body:
            protocol: agent-offers
            versions: { $includes: ["0.1"] }
            offer_endpoint: $store.offer_endpoint
            policy: { pricing: rule-based }

- id: llms-txt
  title: llms.txt links to the discovery document
  doors: [http]
  steps:
    - do: fetch
      on: /llms.txt
      expect:
        DISCOVERY-2: { status: 200, text: { $matches: '\[Agent offers\]\(' } }

- id: proof-keys
  title: The key set has public keys only
  doors: [http]
  steps:
    - do: fetch
      on: $store.jwks_uri
      expect:
        DISCOVERY-3:
          status: 200
          body: { keys: { $some: { crv: Ed25519 }, $every: { d: { $present: false } } } }

- id: service-routes
  title: The OpenAPI document and the health route answer
  doors: [http]
  steps:
    - do: fetch
      on: /agent-offers/openapi.json
      expect:
        DISCOVERY-4: { status: 200, body: { openapi: { $matches: '^3\.' } } }
    - do: fetch
      on: /agent-offers/health
      expect:
        DISCOVERY-4: { status: 200 }

- id: cross-origin
  title: A page of any origin may call the agents' routes, and not the merchant's
  doors: [http]
  steps:
    - do: fetch
      on: $store.offer_endpoint
      method: OPTIONS
      headers: { origin: "https://page.example", access-control-request-method: POST }
      expect:
        DISCOVERY-5:
          status: { $at_most: 299 }
          headers: &any-origin
            access-control-allow-origin: { $any: ["*", "https://page.example"] }
            access-control-allow-credentials: { $present: false }
    - do: list_products
      headers: { origin: "https://page.example" }
      expect:
        DISCOVERY-5: { headers: *any-origin }
    - do: fetch
      on: /agent-offers/merchant/redemptions
      method: OPTIONS
      headers: { origin: "https://page.example", access-control-request-method: POST }
      expect:
        DISCOVERY-5: { headers: { access-control-allow-origin: { $present: false } } }

- id: catalog
  title: Anyone may read the catalog
  covers: [MESSAGE-1, LEAK-2]
  steps:
    - do: list_products
      expect:
        CATALOG-1: { status: 200, body: { products: { $every: { stock: { $present: false } } } } }

- id: catalog-limit
  title: A page has no more products than its limit
  steps:
    - do: list_products
      message: { limit: 1 }
      expect:
        CATALOG-2: { status: 200, body: { products: { length: { $at_most: 1 } } } }

- id: catalog-cursor
  title: A cursor leads on to other products
  needs: [fixture]
  steps:
    - do: list_products
      as: first
      message: { limit: 1 }
      expect:
        CATALOG-2: { body: { products: [{}], next_cursor: { $present: true } } }
    - do: list_products
      message: { limit: 1, cursor: $first.next_cursor }
      expect:
        CATALOG-2: { body: { products: [{ sku: { $not: $first.products.0.sku } }] } }

- id: catalog-search
  title: A query narrows the catalog
  needs: [fixture]
  steps:
    - do: list_products
      message: { query: kettle }
      expect:
        CATALOG-3:
          body:
            products: [{ sku: KETTLE, list_price: "89.00", currency: USD, available: true }]
