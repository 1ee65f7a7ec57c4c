import { createInterface } from "node:readline";
import { Command } from "commander";
import { type Quote, totalOf } from "../buyer/compare.js";
import { faultOf } from "../buyer/faults.js";
import { dayInWords } from "../buyer/mandate.js";
import { plainJson, plainText } from "../buyer/plain-text.js";
import { MAX_STORES, type Order, type Purchase } from "../buyer/purchase.js";
import { comparisonText, orderText } from "../buyer/report.js";
import { storeFetch } from "../buyer/store-fetch.js";
import { comparison, orderView } from "../buyer/views.js";
import { openWallet, WALLET_KEY } from "../buyer/x402/wallet.js";
import { SetupError } from "../config/parse.js";
import { dayOf, HOUR, MINUTE, SECOND } from "../protocol/time.js";
import { type OpenPurchase, openPurchase } from "./buyer/open-purchase.js";
import { type BuyerOptions, withBuyerOptions } from "./buyer/options.js";
import { wholeNumber } from "./options.js";

const NO_DEAL = 2;
/** For the person to answer, before the best offer expires. */
const TIME_TO_DECIDE = 2 * MINUTE;

interface Options extends BuyerOptions {
  readonly json?: boolean;
  readonly wait: number;
}

export function command(): Command {
  return withBuyerOptions(new Command("buy"))
    .description("haggle with several stores under a mandate, and ask before accepting the best")
    .option("--json", "print the trace and the recommendation, and accept nothing")
    .option("--wait <seconds>", "how long to wait for a merchant's review", wholeNumber(0, 3600), 0)
    .action(async (stores: string[], options: Options) => {
      if (!options.mandate) throw new SetupError("buy needs --mandate FILE");
      const opened = await openPurchase(stores, options);
      await buy(opened, options).finally(opened.close);
    });
}

async function buy(opened: OpenPurchase, options: Options): Promise<void> {
  const { purchase } = opened;
  checkPossible(purchase);
  if (!options.json) await checkWallet();
  await purchase.negotiate();
  await awaitReviews(purchase, options.wait * SECOND);
  const result = comparison(purchase);
  if (options.json) {
    console.log(plainJson({ ...result, trace: purchase.around.trail.entries }));
    return;
  }
  console.log(`${comparisonText(result)}\n`);
  if (result.recommended) return decide(opened, purchase.with(result.recommended.store).quote());
  await purchase.rejectAll();
  process.exitCode = NO_DEAL;
}

function checkPossible({ listings, mandate, around }: Purchase): void {
  if (listings.length === 0 || listings.length > MAX_STORES) {
    throw new SetupError(`buy needs 1 to ${MAX_STORES} stores, and was given ${listings.length}`);
  }
  // A day has passed only once it has ended in every time zone.
  if (mandate?.deliver_by && mandate.deliver_by < dayOf(around.now() - 12 * HOUR)) {
    const day = dayInWords(mandate.deliver_by);
    throw new SetupError(`No deal is possible: the mandate's deliver_by, ${day}, has passed.`);
  }
}

/** Before any Accept, since a store counts one that is left unpaid against the agent. */
async function checkWallet(): Promise<void> {
  if (!process.env[WALLET_KEY]) return;
  const wallet = await openWallet(process.env);
  if ("fault" in wallet) throw new SetupError(wallet.fault);
}

/** Never so long that the best offer in hand is lost for one that may not come. */
async function awaitReviews(purchase: Purchase, patience: number): Promise<void> {
  const { stores, recommended } = comparison(purchase);
  const reviewing = stores.filter(
    ({ status, offer }) => status === "open" && offer?.review_pending,
  );
  if (reviewing.length === 0) return;
  const best = stores.find(({ store }) => store === recommended?.store)?.offer;
  const spare = best
    ? Date.parse(best.expires_at) - purchase.around.now() - TIME_TO_DECIDE
    : Infinity;
  const wait = Math.max(0, Math.min(patience, spare));
  const news = `A merchant is looking at the last bid at ${reviewing.map(({ store }) => store).join(", ")}.`;
  if (patience === 0) return console.error(`${news} --wait SECONDS waits for the answer.`);
  const cut = wait < patience ? ", as the best offer expires soon after" : "";
  console.error(`${news} Waiting up to ${Math.floor(wait / SECOND)} s${cut}.`);
  await purchase.readReviews(wait);
}

async function decide(opened: OpenPurchase, quote: Quote): Promise<void> {
  const { purchase } = opened;
  const { store, offer } = quote;
  const pays = Boolean(process.env[WALLET_KEY]) && offer.handoffs.includes("x402");
  const action = pays ? "Accept, and pay from your wallet," : "Accept";
  const { id, code } = purchase.ask({ kind: "accept", quote });
  // The person at the terminal is the one to whom the desk would show the code.
  if (!(await confirm(`${action} ${offer.total} ${offer.currency} at ${store}? [y/N] `))) {
    await purchase.rejectAll();
    console.log("Nothing was accepted.");
    return;
  }
  const order = await purchase
    .approve(id, code)
    .then(() => purchase.accept(store, offer.offer_id, pays ? ["x402"] : undefined))
    .catch((error) => {
      const { code, message, untrusted } = faultOf(error);
      const cause = code === "no_such_request" ? "The offer expired meanwhile." : message;
      throw new SetupError(`There is no order. ${cause} ${untrusted?.detail ?? ""}`.trim());
    });
  console.log(orderText(orderView(order)));
  if (pays && order.handoff.handoff.kind === "x402") await pay(opened, order);
}

async function pay({ purchase, network }: OpenPurchase, { quote, handoff }: Order): Promise<void> {
  const { payOffer } = await import("../buyer/x402/pay.js");
  const outcome = await payOffer({
    handoff,
    approved: { total: totalOf(quote.offer), currency: quote.offer.currency },
    env: process.env,
    fetch: storeFetch(quote.store, network),
    now: purchase.around.now,
  });
  if (outcome.status !== "paid") throw new SetupError(plainText(outcome.reason, 1000));
  const { transaction, payer } = outcome;
  console.log(plainText(`Paid from ${payer} on ${outcome.network}. Transaction: ${transaction}`));
}

/** The end of input is a no. */
async function confirm(question: string): Promise<boolean> {
  process.stdout.write(question);
  const lines = createInterface({ input: process.stdin });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stdin.destroy();
  console.log();
  return /^\s*y(es)?\s*$/i.test(value);
}
