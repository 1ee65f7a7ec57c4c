- id: tools
  title: The seven tools are listed, and none takes a message id
  doors: [mcp]
  steps:
    - do: list_tools
      expect:
        MCP-1:
          body:
            tools:
              $includes:
                - { name: list_products }
                - { name: get_offer }
                - {
                    name: request_offer,
                    inputSchema: &no-id { properties: { id: { $present: false } } },
                  }
                - { name: counter_offer, inputSchema: *no-id }
                - { name: accept_offer, inputSchema: *no-id }
                - { name: reject_offer, inputSchema: *no-id }
                - { name: expire_offer, inputSchema: *no-id }

- id: calls-without-ids
  title: Without an id, each request is new and a repeated call on an offer is a replay
  needs: [offers]
  doors: [mcp]
  steps:
    - { do: request_offer, as: first, message: { id: null } }
    - do: request_offer
      message: { id: null }
      expect:
        MCP-3: { status: 201, body: { type: Offer, offer_id: { $not: $first.offer_id } } }
    - { do: reject_offer, on: $first.offer_id, as: closed, message: { id: null } }
    - {
        do: reject_offer,
        on: $first.offer_id,
        message: { id: null },
        expect: { MCP-3: { body: $closed } },
      }

- id: foreign-origin
  title: The endpoint refuses a page of an origin that it does not know
  needs: [mcp]
  doors: [http]
  steps:
    - do: fetch
      on: $store.mcp_endpoint
      method: POST
      headers: { origin: "https://page.example", accept: "application/json, text/event-stream" }
      message: { jsonrpc: "2.0", id: 1, method: tools/list }
      expect:
        MCP-4: { status: 403 }

- id: hosts-habits
  title: A call with a plain Accept header, an unset argument and a number as text gets its answer
  needs: [mcp]
  doors: [http]
  steps:
    - do: fetch
      on: $store.mcp_endpoint
      method: POST
      headers: { accept: application/json }
      message:
        jsonrpc: "2.0"
        id: 1
        method: tools/call
        params: { name: list_products, arguments: { cursor: null, query: "", limit: "1" } }
      expect:
        MCP-5:
          status: 200
          body: { result: { structuredContent: { products: { $present: true } } } }
