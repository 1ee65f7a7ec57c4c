// What the demo's shopping agent does at the example shop.
import type { JWK } from "jose";
import { connect } from "../../buyer/client/connect.js";
import type { ListPrices, Offer } from "../../protocol/responses.js";

const VACUUM = { items: [{ sku: "V15", quantity: 1 }] };
const BIDS = ["520.00", "545.00", "575.00"];

export interface DemoAgent {
  readonly key: JWK;
  readonly agent: string;
}

/** Makes one whole purchase over HTTP, as an agent and then its buyer would, and prints each step. */
export async function buyVacuum(url: string, agent: DemoAgent): Promise<void> {
  const step = (what: string, result: string): void => console.log(`  ${what.padEnd(26)}${result}`);
  const price = ({ total, currency }: Offer | ListPrices): string => `${total} ${currency}`;

  const listed = await (await connect(url)).requestOffer(VACUUM);
  console.log(`An agent shops for a ${listed.lines[0]?.title.toLowerCase()}.\n`);
  step("Unsigned request", `list price   ${price(listed)}`);

  const store = await connect(url, agent);
  let offer = asOffer(await store.requestOffer(VACUUM));
  step("Signed request", `offer        ${price(offer)}`);
  for (const [round, bid] of BIDS.entries()) {
    offer = await store.counter(offer, bid);
    const isMet = offer.total === bid;
    const note = isMet ? ", the bid is met" : "";
    step(`Round ${round + 1}: bids ${bid}`, `offer        ${price(offer)}${note}`);
    if (isMet) break;
  }
  const { handoff, disclosure } = await store.accept(offer);
  step("Accepts", `code         ${handoff.code}`);

  const { order, total } = await payInShop(url, handoff.url ?? url);
  step("The buyer checks out", `paid         ${total}, order ${order}`);
  step("Reads the offer again", `status       ${(await store.getOffer(offer.offer_id)).status}`);
  console.log("\nEach offer's proof was verified. Beside the price, the buyer was shown:");
  for (const line of [disclosure.statement, ...disclosure.labels.map(({ text }) => text)])
    console.log(`  ${line}`);
}

/** Bids too low and walks away, so that the console has a lost sale to show. */
export async function rejectKettle(url: string, agent: DemoAgent): Promise<void> {
  const store = await connect(url, agent);
  const offer = asOffer(await store.requestOffer({ items: [{ sku: "KETTLE", quantity: 1 }] }));
  await store.reject(await store.counter(offer, "65.00"));
}

/** Bids on a large order until no round is left, so that the console has a review waiting. */
export async function bidForHelmets(url: string, agent: DemoAgent): Promise<void> {
  const store = await connect(url, agent);
  let offer = asOffer(
    await store.requestOffer({ items: [{ sku: "HELMET", quantity: 100 }], buyer_type: "business" }),
  );
  for (const bid of ["1800.00", "1900.00", "2000.00"]) offer = await store.counter(offer, bid);
}

/** Does what the buyer's browser would: follows the handoff's link, which fills the cart, and pays. */
async function payInShop(url: string, link: string): Promise<{ order?: string; total?: string }> {
  const filled = await fetch(link, { redirect: "manual" });
  const headers = { cookie: filled.headers.get("set-cookie")?.split(";")[0] ?? "" };
  const paid = await fetch(`${url}/orders`, { method: "POST", headers });
  if (!paid.ok) throw new Error(`the example shop refused the order with ${paid.status}`);
  const page = await paid.text();
  const field = (id: string): string | undefined =>
    new RegExp(`id="${id}">([^<]+)`).exec(page)?.[1];
  return { order: field("order"), total: field("total") };
}

function asOffer(answer: Offer | ListPrices): Offer {
  if (answer.type === "Offer") return answer;
  throw new Error(`the demo's agent got list prices: ${answer.reasons[0]?.message}`);
}
