import type { JWK } from "jose";
import { connect } from "../../buyer/client/connect.js";
import type { ListPrices, Offer } from "../../protocol/responses.js";

const VACUUM = { items: [{ sku: "V15", quantity: 1 }] };
const BIDS = ["520.00", "545.00", "575.00"];

type Say = (line: string) => void;

export interface DemoAgent {
  readonly key: JWK;
  readonly agent: string;
}

function asOffer(answer: Offer | ListPrices): Offer {
  if (answer.type === "Offer") return answer;
  throw new Error(`the demo's agent got list prices: ${answer.reasons[0]?.message}`);
}

/** One whole purchase, over HTTP, as an agent and then its buyer would make it. */
export async function buyVacuum(url: string, agent: DemoAgent, say: Say): Promise<void> {
  const step = (what: string, outcome: string): void => say(`  ${what.padEnd(26)}${outcome}`);
  const price = ({ total, currency }: Offer | ListPrices): string => `${total} ${currency}`;

  const listed = await (await connect(url)).requestOffer(VACUUM);
  say(`An agent shops for a ${listed.lines[0]?.title.toLowerCase()}.\n`);
  step("Unsigned request", `list price   ${price(listed)}`);

  const store = await connect(url, agent);
  let offer = asOffer(await store.requestOffer(VACUUM));
  step("Signed request", `offer        ${price(offer)}`);
  for (const [round, bid] of BIDS.entries()) {
    offer = await store.counter(offer, bid);
    step(
      `Round ${round + 1}: bids ${bid}`,
      `offer        ${price(offer)}${offer.total === bid ? ", the bid is met" : ""}`,
    );
    if (offer.total === bid) break;
  }
  const { handoff, disclosure } = await store.accept(offer);
  step("Accepts", `code         ${handoff.code}`);

  const { order, total } = await payInShop(url, handoff.url ?? url);
  step("The buyer checks out", `paid         ${total}, order ${order}`);
  step("Reads the offer again", `status       ${(await store.getOffer(offer.offer_id)).status}`);
  say("\nEach offer's proof was verified. Beside the price, the buyer was shown:");
  for (const line of [disclosure.statement, ...disclosure.labels.map(({ text }) => text)])
    say(`  ${line}`);
}

/** What a browser would send: fill the cart, follow the handoff's link, pay. */
async function payInShop(url: string, link: string): Promise<{ order?: string; total?: string }> {
  const body = new URLSearchParams({ sku: "V15", quantity: "1" });
  const added = await fetch(`${url}/cart`, { method: "POST", body, redirect: "manual" });
  const headers = { cookie: added.headers.get("set-cookie")?.split(";")[0] ?? "" };
  await (await fetch(link, { headers })).text();
  const paid = await fetch(`${url}/orders`, { method: "POST", headers });
  if (!paid.ok) throw new Error(`the example shop refused the order with ${paid.status}`);
  const page = await paid.text();
  const field = (id: string): string | undefined =>
    new RegExp(`id="${id}">([^<]+)`).exec(page)?.[1];
  return { order: field("order"), total: field("total") };
}

/** A bid that is too low, so that the console has a lost one. */
export async function leaveKettle(url: string, agent: DemoAgent): Promise<void> {
  const store = await connect(url, agent);
  const offer = asOffer(await store.requestOffer({ items: [{ sku: "KETTLE", quantity: 1 }] }));
  await store.reject(await store.counter(offer, "65.00"));
}

/** A large order whose last bid is not met, so that the console has a review waiting. */
export async function bidForHelmets(url: string, agent: DemoAgent): Promise<void> {
  const store = await connect(url, agent);
  let offer = asOffer(
    await store.requestOffer({ items: [{ sku: "HELMET", quantity: 100 }], buyer_type: "business" }),
  );
  for (const bid of ["1800.00", "1900.00", "2000.00"]) offer = await store.counter(offer, bid);
}
