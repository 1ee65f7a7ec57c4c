// `check --live`: does what an agent would, from the shop's public address, and says what is in the way.

import { z } from "zod";
import type { Finding } from "../../adapters/platforms/common/platform.js";
import { connect, type StoreClient } from "../../buyer/client/connect.js";
import { ProblemError } from "../../buyer/client/errors.js";
import type { Network } from "../../buyer/client/transport.js";
import type { Config } from "../../config/schema.js";
import { publicUrl } from "../../config/store.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { reachOfHost } from "../../lib/fetch-public.js";
import { LIMITS, LLMS_LINK_TITLE, PATHS } from "../../protocol/constants.js";
import type { ListPrices, Offer } from "../../protocol/responses.js";
import { generateAgentKey } from "../../protocol/signatures/keys.js";
import { TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import { type Connection, callMerchantApi } from "../shared/merchant-client.js";
import {
  challengeAdvice,
  diagnose,
  isChallenge,
  obstacle,
  UNSIGNED,
  wrongClock,
} from "./diagnosis.js";
import { checkHandoff, type Trial, withdrawOffer } from "./handoff.js";
import { createVisitor, type Visitor } from "./visitor.js";

/** Some products may be excluded from the policy, or at list price for the day. */
const MAX_PRODUCTS_TRIED = 10;

const Enrolled = z.object({ agent: z.string() });
const Health = z.object({ paused: z.boolean(), warnings: z.array(z.string()) });

/** Each finding as it is made. A step that the later ones need ends the check if it fails. */
export async function* checkLive(
  { store }: Config,
  merchant: Connection,
  network: Omit<Network, "named">,
): AsyncGenerator<Finding> {
  const gateway = publicUrl(store);
  const named = new Set([store.url, gateway, merchant.url].map((url) => new URL(url).origin));
  const visitor = createVisitor(store.url, { ...network, named });
  const { fetch } = visitor;
  const connection = { ...merchant, fetch };
  try {
    yield* checkAddress(gateway);
    const found = await findGateway(store.url, gateway, visitor);
    yield found;
    // Without discovery on the shop, a gateway with an origin of its own can still be tried.
    if (found.level === "error" && store.url === gateway) return;
    const unsigned = await connect(gateway, { fetch });
    if (!isOwn(unsigned, gateway)) throw new SetupError(elsewhere(gateway, unsigned, gateway));

    const { privateKey: key, publicKey } = await generateAgentKey();
    const agent = await enrol(connection, publicKey, visitor);
    const health = await callMerchantApi(connection, "GET", "/health", Health);
    yield* health.warnings.map((message): Finding => ({ level: "warning", message }));
    if (health.paused) throw new SetupError("Offers are paused. Resume them in the console.");

    const client = await connect(gateway, { fetch, key, agent });
    const market = store.market ?? store.markets?.[0];
    yield* checkOffers({ client, merchant: connection, visitor }, market);
  } catch (error) {
    const isExplained = error instanceof SetupError;
    yield {
      level: "error",
      message: isExplained ? error.message : diagnose(error, visitor.last()),
    };
  }
}

function* checkAddress(gateway: string): Generator<Finding> {
  const url = new URL(gateway);
  if (url.protocol === "https:" && reachOfHost(url) === "public") return;
  const message = `Agents on the internet will not use ${gateway}. Before you go live, give the gateway a public https address.`;
  yield { level: "warning", message };
}

async function findGateway(shop: string, gateway: string, visitor: Visitor): Promise<Finding> {
  try {
    const client = await connect(shop, { fetch: visitor.fetch });
    if (!isOwn(client, gateway))
      return { level: "error", message: elsewhere(shop, client, gateway) };
    const isLinked = visitor.seen.some(({ url }) => url.endsWith(PATHS.llms));
    const way = isLinked ? `the link in ${PATHS.llms}` : PATHS.discovery;
    return { level: "ok", message: `Agents find the gateway from ${shop}, through ${way}.` };
  } catch (error) {
    const [first] = visitor.seen;
    const challenged = visitor.seen.find(isChallenge);
    const isLinkMissing = shop !== gateway && visitor.last()?.url.endsWith(PATHS.llms);
    const cause = challenged
      ? challengeAdvice(challenged)
      : isLinkMissing
        ? `Open the shop to visitors, and add this line to its ${PATHS.llms}: [${LLMS_LINK_TITLE}](${gateway}${PATHS.discovery})`
        : diagnose(error, shop === gateway ? first : visitor.last());
    return { level: "error", message: `Agents cannot find the gateway from ${shop}. ${cause}` };
  }
}

function isOwn({ discovery }: StoreClient, gateway: string): boolean {
  return discovery.offer_endpoint === `${gateway}${PATHS.offers}`;
}

function elsewhere(from: string, { discovery }: StoreClient, gateway: string): string {
  return `${from} sends agents to ${discovery.offer_endpoint}, but the gateway is configured at ${gateway}. Correct the link, or run the gateway with this configuration.`;
}

async function enrol(merchant: Connection, key: object, visitor: Visitor): Promise<string> {
  try {
    return (await callMerchantApi(merchant, "POST", "/live-checks", Enrolled, { key })).agent;
  } catch (error) {
    const last = visitor.last();
    const inTheWay = last && obstacle(last);
    const advice =
      last?.status === 401
        ? `Check ${TOKEN_VARIABLE}, and that any proxy passes on the Authorization header.`
        : "If the merchant API is closed to the internet, give its own address with --url.";
    throw new SetupError(
      `The merchant API could not be used. ${inTheWay ?? errorText(error)} ${advice}`,
    );
  }
}

async function* checkOffers(trial: Trial, market: string | undefined): AsyncGenerator<Finding> {
  const request = (sku: string): Promise<Offer | ListPrices> =>
    trial.client.requestOffer({ items: [{ sku, quantity: 1 }], market });
  const { sku, offer } = await chooseOffer(trial, request);
  const offered = `A signed agent is offered ${sku} at ${offer.total} ${offer.currency}`;
  yield offer.total === offer.list_total
    ? {
        level: "warning",
        message: `${offered}, its list price. No product that was tried opens with a discount.`,
      }
    : { level: "ok", message: `${offered}, against ${offer.list_total} at list.` };
  // An offer discloses one handoff, so each kind needs an offer of its own.
  for (const kind of offer.handoffs) {
    const fresh = await request(sku);
    if (fresh.type !== "Offer") throw new SetupError(whyListPrices(fresh, trial.visitor));
    yield* await checkHandoff(trial, fresh, kind);
  }
}

/** One with a discount if any has one, since that asks the most of a checkout. It is withdrawn already. */
async function chooseOffer(
  trial: Trial,
  request: (sku: string) => Promise<Offer | ListPrices>,
): Promise<{ sku: string; offer: Offer }> {
  const { products } = await trial.client.listProducts({ limit: LIMITS.pageSize });
  const available = products.filter((product) => product.available);
  const stride = Math.ceil(available.length / MAX_PRODUCTS_TRIED);
  let undiscounted: { sku: string; offer: Offer } | undefined;
  let why =
    "The gateway has no product in stock. If it syncs from the shop, try again once it has finished.";
  for (const { sku } of available.filter((_, index) => index % stride === 0)) {
    const answer = await request(sku).catch((error: unknown) => {
      if (error instanceof ProblemError && error.code === "item_unavailable") return undefined;
      throw error;
    });
    if (answer?.type === "ListPrices") why = whyListPrices(answer, trial.visitor);
    if (answer?.type !== "Offer") continue;
    await withdrawOffer(trial, answer);
    if (answer.total !== answer.list_total) return { sku, offer: answer };
    undiscounted ??= { sku, offer: answer };
  }
  if (undiscounted === undefined) throw new SetupError(why);
  return undiscounted;
}

function whyListPrices({ reasons: [reason] }: ListPrices, visitor: Visitor): string {
  if (reason?.code === "signature_required") return UNSIGNED;
  if (reason?.code === "signature_weak") return wrongClock(visitor.last()) ?? reason.message;
  return `A signed agent gets only list prices: ${reason?.message} The catalog may be out of date, or the policy may exclude the products. \`check\` shows which.`;
}
