import { SECOND } from "../../lib/time.js";
import type { Discovery, ListedProduct } from "../../protocol/discovery.js";
import { Offer } from "../../protocol/responses.js";
import { isRefusal, type Reply } from "./exchange.js";
import { baseOf } from "./http-door.js";
import { at, clip } from "./json.js";
import type { Options } from "./options.js";
import { candidates, readShelf, type Secrets } from "./shelf.js";
import type { Need } from "./suite.js";
import type { Visit } from "./visit.js";

const MAX_PROBES = 6;
const MAX_PRODUCTS = 3;

/** What a store allows the validator to find out. */
export interface Survey {
  readonly shelf: readonly ListedProduct[];
  /** What the cases ask about. */
  readonly products: readonly ListedProduct[];
  readonly secrets: Secrets;
  /** For each need that is not met, what would meet it. */
  readonly lacks: Readonly<Partial<Record<Need, string>>>;
}

export function listProducts(visit: Visit, query?: string): Promise<ListedProduct[]> {
  return readShelf(
    (message) => visit.send({ operation: "list_products", door: "http", by: "nobody", message }),
    query,
  );
}

/** A short account of an answer, for a report. */
export function gist({ status, body, text }: Reply): string {
  const words = [status, at(body, "code") ?? at(body, "type"), at(body, "reasons.0.code")];
  const detail = body === undefined ? text : at(body, "detail");
  const head = words.filter((word) => ["string", "number"].includes(typeof word)).join(" ");
  return clip(typeof detail === "string" && detail ? `${head}: ${detail}` : head, 300).trim();
}

export async function survey(
  visit: Visit,
  store: Discovery,
  currency: string,
  options: Options,
): Promise<Survey> {
  const shelf = options.skus ? [] : await listProducts(visit);
  for (const sku of options.skus ?? [])
    shelf.push(...(await listProducts(visit, sku)).filter((product) => product.sku === sku));
  const known = options.secrets?.(currency) ?? new Map();
  const choice = candidates(shelf, currency, known);

  const offered: ListedProduct[] = [];
  let offer: Offer | undefined;
  let last: Reply | undefined;
  const wanted = options.skus?.length ?? MAX_PRODUCTS;
  for (const product of options.agent ? choice.slice(0, Math.max(wanted, MAX_PROBES)) : []) {
    const message = { id: crypto.randomUUID(), items: [{ sku: product.sku, quantity: 1 }] };
    last = await visit.send({ operation: "request_offer", door: "http", by: "agent", message });
    offer ??= Offer.safeParse(last.body).data;
    if (at(last.body, "type") === "Offer") offered.push(product);
    if (offered.length === wanted || (isRefusal(last) && last.status !== 422)) break;
  }
  const products = offered.length > 0 ? offered : choice.slice(0, wanted);
  const secrets: Secrets = new Map(
    products.flatMap(({ sku }) => (known.has(sku) ? [[sku, known.get(sku)]] : [])),
  );

  const noProduct = !products[0] && "an available product in the catalog (--sku names one)";
  const answer = last ? ` (its answer: ${gist(last)})` : "";
  const noKey = `a key that the store admits, with --key and --agent${answer}`;
  const isVerified = offered.length > 0 || (last !== undefined && !isRefusal(last));
  const noOffers = noProduct || (offered.length === 0 && noKey);
  const life = offer ? Date.parse(offer.expires_at) - Date.parse(offer.issued_at) : 0;
  const gateway = new URL(baseOf(store)).origin;
  const noFeature = (name: string): string | false =>
    !store.features.includes(name) && `a store with the feature ${name}`;
  const lacks: Record<Need, string | false> = {
    product: noProduct,
    second_product: !products[1] && "a second product",
    identity: noProduct || (!isVerified && noKey),
    offers: noOffers,
    counters: noOffers || (!offer?.counters_left && "a store that allows a counter-offer"),
    accept: noOffers || (!options.accept && "leave to accept offers (--accept)"),
    // The store chooses its endpoints, and must not be able to send the token elsewhere.
    merchant: options.merchantToken
      ? gateway !== new URL(options.url).origin &&
        `the gateway's own address, ${gateway}, as the URL`
      : "the merchant token (--merchant)",
    other_agent: !options.otherAgent && "a second agent (--other-key and --other-agent)",
    floors:
      noOffers ||
      (![...secrets.values()].some(({ floor }) => floor !== undefined) &&
        `the floors of ${products.map(({ sku }) => sku).join(", ")} (--floors)`),
    wait:
      noOffers ||
      (life > (options.wait ?? 0) &&
        `a short expiry, or a wait for this store's (--wait ${Math.ceil(life / SECOND)})`),
    mcp: !store.mcp_endpoint && "an mcp_endpoint in the discovery document",
    delivery_window: noFeature("delivery_window"),
    review: noFeature("review"),
    fixture: !options.fixture && "the fixture store (--fixture)",
    outage: !options.outage && "the fixture store on this machine (--fixture)",
  };
  const unmet = Object.entries(lacks).filter(([, lack]) => lack);
  return { shelf, products, secrets, lacks: Object.fromEntries(unmet) };
}
