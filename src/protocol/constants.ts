export const VERSION = "0.1";

export const PATHS = {
  discovery: "/.well-known/agent-offers.json",
  llms: "/llms.txt",
  root: "/agent-offers",
  catalog: "/agent-offers/catalog",
  offers: "/agent-offers/offers",
  mcp: "/agent-offers/mcp",
  form: "/agent-offers/offer",
  quotes: "/agent-offers/quotes",
  jwks: "/agent-offers/jwks.json",
  openapi: "/agent-offers/openapi.json",
  health: "/agent-offers/health",
  checkout: "/agent-offers/checkout",
  merchant: "/agent-offers/merchant",
  console: "/agent-offers/console",
} as const;

/** Keys in an MCP call's `_meta`, and in its result's. */
export const MCP_META = { id: "agent-offers/id", replayed: "agent-offers/replayed" } as const;

/** The title of the link in llms.txt that leads to discovery. */
export const LLMS_LINK_TITLE = "Agent offers";

export const LIMITS = {
  messageBytes: 64 * 1024,
  lines: 250,
  unitsPerLine: 1_000_000,
  skuLength: 255,
  queryLength: 200,
  pageSize: 100,
  perks: 20,
  referenceLength: 100,
} as const;

/** The payment terms of an offer that names none. */
export const PAY_AT_CHECKOUT = "at_checkout";

/** The perk whose code means the same at every store. */
export const FREE_SHIPPING = "free_shipping";
