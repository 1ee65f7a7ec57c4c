// The validator's entry. It discovers a store, picks products to test, runs the cases and reports.
// It knows the store only by its responses, so it can check any implementation of the protocol.
import { discover, gatewayOf } from "../../buyer/client/discover.js";
import { ProblemError, StoreError } from "../../buyer/client/errors.js";
import type { Fetch, Transport } from "../../buyer/client/transport.js";
import { type Clock, SECOND } from "../../lib/time.js";
import type { Discovery } from "../../protocol/discovery.js";
import { isCurrency } from "../../protocol/money.js";
import { type CatalogSample, type FloorTable, sampleCatalog } from "./catalog-sample.js";
import { httpChannel, mcpChannel } from "./channels.js";
import { isRefusal, NotCheckedError, summarize } from "./exchange.js";
import { buildReport, type ValidationReport } from "./report.js";
import { type CaseResult, type Outage, runCases, type UnmetNeeds } from "./runner.js";
import { type Sleep, StoreSession } from "./session.js";
import { createStepSigner } from "./signing.js";
import { StandingChecks } from "./standing-checks.js";
import type { Identity, Suite } from "./suite.js";

export interface ValidatorOptions {
  /** The store's origin, and the path if it lives under one. */
  readonly url: string;
  readonly suite: Suite;
  readonly agent?: Identity;
  readonly otherAgent?: Identity;
  /** The products to test, in place of ones found in the catalog. */
  readonly skus?: readonly string[];
  /** Whether cases may accept offers, which makes real codes or checkouts. */
  readonly accept?: boolean;
  readonly merchantToken?: string;
  /** A function, because amounts cannot be read until the store has named its currency. */
  readonly floorTable?: (currency: string) => FloorTable;
  /** The longest wait for offers to expire, in milliseconds. */
  readonly wait?: number;
  /** Whether the store is set up as conformance/fixture says. */
  readonly fixture?: boolean;
  readonly outage?: Outage;
  /** For each request, in milliseconds. */
  readonly timeout: number;
  readonly fetch: Fetch;
  readonly now: Clock;
  readonly sleep: Sleep;
  /** Ends the run early. Its open offers and holds are still closed. */
  readonly signal?: AbortSignal;
}

/** Runs the suite against a store. Whatever the store does ends in a report, never in an exception. */
export async function validate(options: ValidatorOptions): Promise<ValidationReport> {
  const { url, suite, fetch, now, timeout, signal, outage } = options;
  const transport: Transport = { fetch, now, timeout };
  const notStarted = (stopped: string): ValidationReport =>
    buildReport(suite, [], { url, stopped, requests: 0, left_open: 0 });

  let store: Discovery;
  try {
    store = await discover(transport, url);
  } catch (error) {
    if (error instanceof StoreError || error instanceof ProblemError)
      return notStarted(error.message);
    throw error;
  }
  const [currency = ""] = store.currencies;
  if (!isCurrency(currency))
    return notStarted("The store's first currency is not an ISO 4217 code.");

  const agents = { agent: options.agent, other_agent: options.otherAgent };
  const unreachable_agent = outage && { ...suite.keys.agent, agent: outage.url };
  const sign = createStepSigner({ ...agents, unreachable_agent }, suite.keys, now);
  const channels = {
    http: httpChannel(transport, store, sign, options.merchantToken),
    mcp: store.mcp_endpoint ? mcpChannel(transport, store.mcp_endpoint, sign) : undefined,
  };
  const session = new StoreSession(channels, now, options.sleep);
  const interrupt = (): void => session.stop("The run was interrupted.");
  if (signal?.aborted) interrupt();
  signal?.addEventListener("abort", interrupt);

  let results: CaseResult[] = [];
  try {
    const sample = await sampleCatalog(session, store.currencies, options);
    await session.cleanUp();
    results = await runCases(suite.cases, {
      session,
      store,
      sample,
      unmetNeeds: unmetNeeds(store, sample, options),
      checks: new StandingChecks(session, sample, { transport, store, agents }),
      wait: options.wait ?? 0,
      outage,
    });
  } catch (error) {
    if (!(error instanceof NotCheckedError)) throw error;
    session.stop(`The run needs ${error.message}.`);
  } finally {
    signal?.removeEventListener("abort", interrupt);
    await session.cleanUp();
  }
  return buildReport(suite, results, {
    url,
    store: store.store.name,
    stopped: session.stopped,
    requests: session.requests,
    left_open: session.leftOpen,
  });
}

function unmetNeeds(
  store: Discovery,
  { products, abroad, floorTable, getsOffers, firstOffer, lastResponse }: CatalogSample,
  options: ValidatorOptions,
): UnmetNeeds {
  const noProduct = !products[0] && "an available product in the catalog (--sku names one)";
  const answer = lastResponse ? ` (its answer: ${summarize(lastResponse)})` : "";
  const noKey = `a key that the store admits, with --key and --agent${answer}`;
  const isVerified = getsOffers || (lastResponse !== undefined && !isRefusal(lastResponse));
  const noOffers = noProduct || (!getsOffers && noKey);
  const lifetime = firstOffer
    ? Date.parse(firstOffer.expires_at) - Date.parse(firstOffer.issued_at)
    : 0;
  const gateway = new URL(gatewayOf(store)).origin;
  const noFeature = (name: string): string | false =>
    !store.features.includes(name) && `a store with the feature ${name}`;
  return {
    product: noProduct,
    second_product: !products[1] && "a second product",
    identity: noProduct || (!isVerified && noKey),
    offers: noOffers,
    counters: noOffers || (!firstOffer?.counters_left && "a store that allows a counter-offer"),
    accept: noOffers || (!options.accept && "leave to accept offers (--accept)"),
    // The store names its own endpoints, so it could otherwise direct the token to another host.
    merchant: options.merchantToken
      ? gateway !== new URL(options.url).origin &&
        `the gateway's own address, ${gateway}, as the URL`
      : "the merchant token (--merchant)",
    other_agent: !options.otherAgent && "a second agent (--other-key and --other-agent)",
    floors:
      noOffers ||
      (![...floorTable.values()].some(({ floor }) => floor !== undefined) &&
        `the floors of ${products.map(({ sku }) => sku).join(", ")} (--floors)`),
    wait:
      noOffers ||
      (lifetime > (options.wait ?? 0) &&
        `a short expiry, or a wait for this store's (--wait ${Math.ceil(lifetime / SECOND)})`),
    mcp: !store.mcp_endpoint && "an mcp_endpoint in the discovery document",
    delivery_window: noFeature("delivery_window"),
    gtin: noFeature("gtin"),
    terms: noFeature("terms"),
    review: noFeature("review"),
    currencies:
      noFeature("currencies") ||
      (!abroad && "a product under test that has a price in another currency"),
    fixture: !options.fixture && "the fixture store (--fixture)",
    outage: !options.outage && "the fixture store on this machine (--fixture)",
  };
}
