import { once } from "node:events";
import { createInterface } from "node:readline";
import { Command } from "commander";
import { storeFetch } from "../buyer/client/transport.js";
import { totalOf } from "../buyer/mandate/compare.js";
import { dayInWords } from "../buyer/mandate/mandate.js";
import { describeFailure, NEVER_ACCEPTED, type StepFailure } from "../buyer/purchase/errors.js";
import type { Order } from "../buyer/purchase/orders.js";
import { MAX_STORES, type Purchase } from "../buyer/purchase/purchase.js";
import { comparison, orderView } from "../buyer/purchase/view-models.js";
import { payOffer } from "../buyer/x402/pay.js";
import { openWallet, WALLET_KEY } from "../buyer/x402/wallet.js";
import { SetupError } from "../lib/errors.js";
import { plainJson } from "../lib/json.js";
import { plainText } from "../lib/plain-text.js";
import { dayOf, HOUR, MINUTE, SECOND } from "../lib/time.js";
import {
  type BuyerOptions,
  type OpenPurchase,
  openPurchase,
  withBuyerOptions,
} from "./buyer/open-purchase.js";
import { comparisonText, orderText } from "./buyer/report.js";
import { wholeNumber } from "./shared/options.js";

const FAILED = 1;
const NO_DEAL = 2;
/** The time that the person is left to answer in, before the best offer expires. */
const TIME_TO_DECIDE = 2 * MINUTE;

interface Options extends BuyerOptions {
  readonly json?: boolean;
  readonly wait: number;
}

interface Terminal {
  /** If the input is closed, the answer counts as no. */
  confirm(question: string): Promise<boolean>;
  close(): void;
}

/**
 * With `--json`, `recommended` is `{store, total, currency}`, or else `null` with the cause in
 * `no_deal`, and the exit code is 0 either way. Without it, the exit code is 1 for a failed
 * payment, or a failed Accept that no other made up for.
 *
 * A directory has one address a line, or is a YAML or JSON list, bare or under `stores`, of at most
 * 1 MiB. An entry is an address, or has a `url` or `domain` and perhaps a `name`, `tagline`,
 * `categories` and `sample_products` for `find_stores` to search. A remote directory's loopback
 * entries are left out.
 *
 * Offers are scored on price, delivery and perks, each as a ratio to the best on offer, and then
 * weighted. A tie goes to the lower price, the earlier delivery, the better perks, and then the
 * lower list price.
 *
 * A store's score starts at 0.5, and under 0.3 the store is skipped. A proof that verifies moves it
 * 5% of the way to 1, and a handoff that matches 30%. A failure of either moves it 30% of the way
 * to 0. A store that is merely down loses nothing.
 */
export function command(): Command {
  return withBuyerOptions(new Command("buy"))
    .description(
      "haggle with several stores under a mandate, and ask before accepting the best. It needs --mandate, and exits with 2 if no deal is possible",
    )
    .option(
      "--json",
      "print `recommended`, `caveats`, `stores` and `trace`, and accept or reject nothing",
    )
    .option(
      "--wait <seconds>",
      "how long to wait for a merchant's review. The wait ends two minutes before the best offer expires",
      wholeNumber(0, 3600),
      0,
    )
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
    console.log(plainJson({ ...result, trace: purchase.context.auditTrail.entries }));
    return;
  }
  console.log(`${comparisonText(result)}\n`);
  if (!result.recommended) {
    process.exitCode = NO_DEAL;
    return purchase.rejectAll();
  }
  const terminal = openTerminal();
  await decide(opened, terminal, result.recommended.store).finally(terminal.close);
}

function checkPossible({ listings, mandate, context }: Purchase): void {
  if (listings.length === 0 || listings.length > MAX_STORES) {
    throw new SetupError(`buy needs 1 to ${MAX_STORES} stores, and was given ${listings.length}`);
  }
  // A day has passed only once it has ended in every time zone.
  if (mandate?.deliver_by && mandate.deliver_by < dayOf(context.now() - 12 * HOUR)) {
    const day = dayInWords(mandate.deliver_by);
    throw new SetupError(`No deal is possible: the mandate's deliver_by, ${day}, has passed.`);
  }
}

/** Runs before any Accept, because an accepted offer left unpaid harms the agent's reputation. */
async function checkWallet(): Promise<void> {
  if (!process.env[WALLET_KEY]) return;
  const wallet = await openWallet(process.env);
  if ("fault" in wallet) throw new SetupError(wallet.fault);
}

/** Waits for merchants to review bids, but not so long that the best offer so far would expire. */
async function awaitReviews(purchase: Purchase, timeLimit: number): Promise<void> {
  const { stores, recommended } = comparison(purchase);
  const reviewing = stores.filter(({ offer }) => offer?.review_pending);
  if (reviewing.length === 0) return;
  const best = stores.find(({ store }) => store === recommended?.store)?.offer;
  const spare = best
    ? Date.parse(best.expires_at) - purchase.context.now() - TIME_TO_DECIDE
    : Infinity;
  const wait = Math.max(0, Math.min(timeLimit, spare));
  const news = `A merchant is looking at the request at ${reviewing.map(({ store }) => store).join(", ")}.`;
  if (timeLimit === 0) return console.error(`${news} --wait SECONDS waits for the answer.`);
  const cut = wait < timeLimit ? ", as the best offer expires soon after" : "";
  console.error(`${news} Waiting up to ${Math.floor(wait / SECOND)} s${cut}.`);
  await purchase.refreshOffers(wait, ({ isUnsettled }) => isUnsettled);
}

/** Puts the best offer to the person, and after each Accept that fails, the next best. */
async function decide(opened: OpenPurchase, terminal: Terminal, best: string): Promise<void> {
  const { purchase } = opened;
  let hasFailed = false;
  for (let store: string | undefined = best; store; store = showNextBest(purchase)) {
    const quote = purchase.negotiationWith(store).quote();
    const { offer } = quote;
    const pays = Boolean(process.env[WALLET_KEY]) && offer.handoffs.includes("x402");
    const action = pays ? "Accept, and pay from your wallet," : "Accept";
    const question = `${action} ${offer.total} ${offer.currency} at ${store}? [y/N] `;
    const { id, code } = purchase.requestApproval({ kind: "accept", quote });
    // Approval codes are shown in the terminal anyway, so a yes typed there needs no code.
    if (!(await terminal.confirm(question))) break;
    const outcome = await purchase
      .approve(id, code)
      .then(() => purchase.accept(quote.store, offer.offer_id, pays ? ["x402"] : undefined))
      .catch(async (error: unknown) => {
        const failure = describeFailure(error);
        // The store may have taken the Accept, though its answer was lost.
        await purchase.refreshOffers();
        return purchase.orders.at(-1) ?? failure;
      });
    if ("handoff" in outcome) {
      console.log(orderText(orderView(outcome)));
      if (pays && outcome.handoff.handoff.kind === "x402") await pay(opened, outcome);
      return;
    }
    hasFailed = true;
    console.error(failureText(store, outcome, await purchase.abandon(store)));
  }
  await purchase.rejectAll();
  console.log(hasFailed ? "No other offer was accepted." : "Nothing was accepted.");
  if (hasFailed) process.exitCode = FAILED;
}

function failureText(store: string, failure: StepFailure, wasRejected: boolean): string {
  const { code, message, untrusted } = failure;
  if (code === "no_such_request")
    return `There is no order at ${store}. The offer expired meanwhile.`;
  const known =
    wasRejected || NEVER_ACCEPTED.test(code)
      ? `There is no order at ${store}.`
      : `The Accept may have reached ${store}, but there is no checkout to use. Nothing was paid, and an unpaid offer lapses.`;
  return `${known} ${message}${untrusted ? `\n  Detail: ${untrusted.detail}` : ""}`;
}

/** Shows the next best offer in full, since the comparison gave only why it lost. */
function showNextBest(purchase: Purchase): string | undefined {
  const result = comparison(purchase);
  const best = result.stores.find(({ store }) => store === result.recommended?.store);
  if (best) console.log(`\n${comparisonText({ ...result, stores: [best] })}\n`);
  return best?.store;
}

async function pay({ purchase, network }: OpenPurchase, { quote, handoff }: Order): Promise<void> {
  const outcome = await payOffer({
    handoff,
    approved: { total: totalOf(quote.offer), currency: quote.offer.currency },
    env: process.env,
    fetch: storeFetch(quote.store, network),
    now: purchase.context.now,
  });
  if (outcome.status !== "paid") throw new SetupError(plainText(outcome.reason, 1000));
  const { transaction, payer } = outcome;
  console.log(plainText(`Paid from ${payer} on ${outcome.network}. Transaction: ${transaction}`));
}

/** Lines typed between two questions are dropped, so that a yes typed twice approves one thing. */
function openTerminal(): Terminal {
  const lines = createInterface({ input: process.stdin });
  const ended = once(lines, "close");
  return {
    async confirm(question) {
      process.stdout.write(question);
      const [answer = ""] = await Promise.race([once(lines, "line"), ended]);
      console.log();
      return /^\s*y(es)?\s*$/i.test(answer);
    },
    close() {
      lines.close();
      process.stdin.destroy();
    },
  };
}
