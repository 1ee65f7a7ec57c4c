// An agent and its buyer at the shop of shop.mjs. Run it while that is serving: node buy.mjs
import { connect } from "agent-offers/client";
import { localAgent } from "../local-agent.mjs";

const shop = process.argv[2] ?? "http://127.0.0.1:3000";
const store = await connect(shop, await localAgent());

const cart = [
  { sku: "V15", quantity: 1 },
  { sku: "FILTER", quantity: 2 },
];
const offer = await store.counter(await store.requestOffer({ items: cart }), "620.00");
const { handoff, total } = await store.accept(offer);
console.log(`Accepted ${total} for goods listed at ${offer.list_total}`);

async function pay(what, order, body) {
  const response = await fetch(`${shop}/orders/${order}/pay`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ code: handoff.code, ...body }),
  });
  console.log(`${what}: ${response.status} ${await response.text()}`);
}

const order = crypto.randomUUID();
await pay("The vacuum taken out of the cart", order, { cart: cart.slice(1), card: "good" });
await pay("A declined card", order, { cart, card: "declined" });
await pay("A good card", order, { cart, card: "good" });
await pay("The code on a second order", crypto.randomUUID(), { cart, card: "good" });
