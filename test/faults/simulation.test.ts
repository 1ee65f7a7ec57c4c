import { afterAll, expect, onTestFinished, test } from "vitest";
import { openSqlite } from "../../src/adapters/storage/sqlite/node.js";
import { DAY, HOUR, MINUTE } from "../../src/lib/time.js";
import { AGENT, type Json, testStore } from "../support/gateway.js";
import {
  Auditor,
  EXCLUDED_TAG,
  EXTRAS,
  type Letter,
  minor,
  risen,
  type Terms,
  wasCorrected,
} from "./auditor.js";
import { CATALOG_SLIPS, POLICY_SLIPS } from "./slips.js";
import { type Dice, dice, PRIVATE, unreliableDatabase, unreliablePlatform } from "./world.js";

const STEPS = 400;
const SEEDS = process.env.SEED
  ? [Number(process.env.SEED)]
  : Array.from({ length: Number(process.env.SEEDS ?? 20) }, (_, n) => n + 1);
const SKUS = ["A", "B", "C", "D"];
const AGENTS = Array.from({ length: 12 }, (_, n) => ({
  ...AGENT,
  url: `https://agent-${n}.example`,
}));

const negotiationOf = ({ offer_id }: Json) => offer_id.split("_")[1];

function drawTerms({ between }: Dice): Terms {
  const products = SKUS.map((sku) => {
    const price = between(9000, 11_000);
    const tags = sku === "A" ? [EXCLUDED_TAG] : [];
    return { sku, title: sku, price, cost: between(3000, 8000), floor: between(6000, 9500), tags };
  });
  return { maxDiscount: between(0, 40), minMargin: between(0, 30), products };
}

function settingsFor({ maxDiscount, minMargin }: Terms, { pick }: Dice) {
  return {
    policy: {
      max_discount: `${maxDiscount}%`,
      min_margin: `${minMargin}%`,
      stance: pick(["firm", "balanced", "eager"]),
      offer_ttl: pick(["5min", "1h", "2d"]),
      daily_discount_budget: pick([undefined, undefined, 300]),
      perks: [
        { code: "wrap", description: "Wrapping", cost: EXTRAS.wrapCost / 100, value: 9 },
        { code: "gift", description: "A gift", sku: EXTRAS.giftSku },
      ],
      payment_terms: [
        { code: "net_30", cost: `${EXTRAS.creditPercent}%`, when: { agents: EXTRAS.creditAgents } },
      ],
      rules: [
        { when: { tags: [EXCLUDED_TAG] }, exclude: true },
        { name: PRIVATE, when: { min_quantity: 3 }, opening_discount: `${maxDiscount}%` },
      ],
    },
    identity: {
      rate_limit: "9999/min",
      agents: AGENTS.map(({ url, publicKey }) => ({ url, keys: [publicKey] })),
    },
    checkout: [{ platform: "code" }],
    retention: { negotiations: "7d" },
  };
}

async function simulate(seed: number) {
  const roll = dice(seed);
  const { between, chance, pick } = roll;
  const recent = <T>(items: T[]) => pick(chance(0.85) ? items.slice(-6) : items);
  const auditor = new Auditor();
  const letters: Letter[] = [];
  const delayed: Letter[] = [];
  const underWay = new Set<Letter>();
  const offers: Pick<Letter, "offer" | "how">[] = [];
  const handoffs: Json[] = [];
  const begunInTime = new Set<string>();
  let terms = drawTerms(roll);
  const history = [terms];
  let settings = settingsFor(terms, roll);
  /** The negotiations that had begun when the merchant last withdrew every offer. */
  const withdrawn = new Set<string>();
  const sentBeforeWithdrawal = new Set<Letter>();
  const database = openSqlite(":memory:");
  onTestFinished(() => database.close());
  let [now, latest, risk] = [Date.UTC(2027, 0, 4), 0, 0];

  const fails = (weight: number) => () => chance(risk * weight);
  const platform = unreliablePlatform(fails(3), async () => {
    while (chance(0.5)) await pick([write, write, repeat, interrupt, jump, runJobs])();
  });
  const store = await testStore({
    settings,
    products: terms.products,
    checkouts: [platform.checkout],
    openDatabase: () => ({ ...unreliableDatabase(database, fails(1)), close: async () => {} }),
    now: () => now,
    random: roll.bytes,
  });

  async function deliver(letter?: Letter) {
    // A duplicate waits for its original, so it cannot be sent from inside that call.
    if (!letter || underWay.has(letter)) return;
    const { verb, offer, message, how } = letter;
    const sentAt = now;
    letter.under.push(terms);
    underWay.add(letter);
    const reply = await (verb === "request"
      ? store.request(message, how)
      : store[verb](offer, message, how));
    underWay.delete(letter);
    auditor.answer(letter, reply, Math.min(sentAt, now), latest);
    const { body } = reply;
    if (body.code === "offer_expired") {
      const ended = letters.some(
        (each) => each.verb === "expire" && each.offer.offer_id === offer.offer_id,
      );
      const id = negotiationOf(offer);
      const corrected = offers.some(
        (each) => negotiationOf(each.offer) === id && wasCorrected(each.offer, history),
      );
      auditor.refusedAsExpired(offer, latest, ended || corrected || withdrawn.has(id));
    }
    if (body.type === "Offer") offers.push({ offer: body, how });
    if (body.type === "Offer" && sentBeforeWithdrawal.has(letter)) {
      // An answer that is no replay shows that the earlier deliveries made nothing.
      if (reply.headers.has("idempotent-replayed")) withdrawn.add(negotiationOf(body));
      else sentBeforeWithdrawal.delete(letter);
    }
    if (body.handoff?.code) handoffs.push(body);
    const charged = platform.live.get(body.handoff?.url);
    if (charged !== undefined)
      expect(charged, "the link charges the offer").toBe(minor(body.total));
  }

  const drawItems = () =>
    SKUS.slice(between(0, 3)).map((sku) => ({ sku, quantity: between(1, 4) }));
  const drawExtras = () => ({
    perks: pick([undefined, [], ["wrap"], ["gift", "wrap"], ["pony"]]),
    payment_terms: pick([undefined, undefined, "net_30", "at_checkout"]),
    reference: pick([undefined, undefined, "PO-1"]),
  });

  function draft(): Omit<Letter, "under"> {
    const about = chance(0.7) ? recent(offers) : undefined;
    if (!about) {
      const terms = { items: drawItems(), ...(chance(0.4) && drawExtras()) };
      const signature = chance(0.3) ? { components: ["@authority", "signature-agent"] } : undefined;
      const message = { ...terms, buyer_type: pick(["consumer", "business"]) };
      return { verb: "request", message, how: { agent: pick(AGENTS), signature } };
    }
    const verb = pick([
      "counter",
      "counter",
      "counter",
      "accept",
      "accept",
      "accept",
      "reject",
      "expire",
    ] as const);
    const total = (Math.floor((minor(about.offer.total) * between(40, 102)) / 100) / 100).toFixed(
      2,
    );
    const changes = verb === "counter" && pick([{}, {}, drawExtras(), { items: drawItems() }]);
    return {
      ...about,
      verb,
      message: { total, ...changes, handoffs: [pick(["discount_code", "checkout_link"])] },
    };
  }

  async function write() {
    const { message, how, ...rest } = draft();
    const id = `simulated-message-${letters.length}`;
    const letter = {
      ...rest,
      message: { ...message, id },
      how: chance(0.08) ? { agent: null } : how,
      under: [],
    };
    letters.push(letter);
    if (chance(0.2)) delayed.push(letter);
    else await deliver(letter);
  }

  /** The agent rejects an offer while its own Accept is at the platform. */
  async function interrupt() {
    const first = [...underWay].find(({ verb }) => verb === "accept");
    if (!first) return;
    const id = `simulated-message-${letters.length}`;
    const letter = { ...first, verb: "reject" as const, message: { id }, under: [] };
    letters.push(letter);
    await deliver(letter);
  }

  const repeat = () => deliver(recent(letters.filter(({ under }) => under.length > 0)));
  const arriveLate = () => deliver(delayed.splice(between(0, delayed.length - 1), 1)[0]);

  async function checkOut() {
    const handoff = recent(handoffs);
    if (!handoff) return;
    const order_id = `${handoff.offer_id}-${between(1, 2)}`;
    if (now < Date.parse(handoff.expires_at) && !withdrawn.has(negotiationOf(handoff)))
      begunInTime.add(order_id);
    const rise = pick([0, 0, 0, 3, 9900]);
    const lines = handoff.lines.map((line: Json) => ({
      ...line,
      unit_price: (risen(line.list_unit_price, rise) / 100).toFixed(2),
    }));
    const { status, body } = await store.redeem(handoff, { order_id, lines });
    if (status !== 200) return void auditor.seen.add(body.code);
    expect(begunInTime, "no checkout begins after expiry or withdrawal").toContain(order_id);
    auditor.held(handoff, order_id, body, rise);
    const verb = pick(["confirm", "release", undefined]);
    if (verb === "release") auditor.released(handoff);
    if (verb) await store.merchant(`/redemptions/${body.redemption_id}/${verb}`);
  }

  async function jump() {
    now += chance(0.05) ? between(1, 9) * DAY : pick([-2 * MINUTE, 1000, 40_000, 5 * MINUTE, HOUR]);
    latest = Math.max(latest, now);
  }

  async function runJobs() {
    await store.runJobs().catch((error) => expect(error.message).toContain(PRIVATE));
  }

  async function changeTerms() {
    risk = 0;
    terms = drawTerms(roll);
    history.push(terms);
    settings = settingsFor(terms, roll);
    await store.setProducts(terms.products);
    await store.reconfigure(settings);
  }

  /** The merchant makes a mistake, and does not confirm it. So `terms` stay as they are. */
  async function slip() {
    const [name, mistake] = pick([
      ...Object.entries(CATALOG_SLIPS).map(
        ([name, spoil]) => [name, () => store.proposeProducts(spoil(terms.products))] as const,
      ),
      ...Object.entries(POLICY_SLIPS).map(
        ([name, spoil]) =>
          [
            name,
            () => store.proposeSettings({ ...settings, policy: spoil(settings.policy, now) }),
          ] as const,
      ),
    ]);
    await mistake().then(
      () => auditor.seen.add(name),
      (error) => expect(error.message).toContain(PRIVATE),
    );
    risk = 0;
    if (chance(0.3)) await store.restart();
    if (chance(0.2)) await store.settleAll("discard");
  }

  async function withdraw() {
    risk = 0;
    const { body } = await store.merchant("/withdrawals", { all: true });
    if (body.withdrawn > 0) auditor.seen.add("withdrawn");
    for (const { offer } of offers) withdrawn.add(negotiationOf(offer));
    // An offer whose answer was lost is withdrawn too, and a repeat may yet bring it.
    for (const letter of letters) if (letter.under.length > 0) sentBeforeWithdrawal.add(letter);
  }

  const mix = [
    [write, 40],
    [repeat, 16],
    [arriveLate, 8],
    [checkOut, 10],
    [runJobs, 6],
    [jump, 4],
    [slip, 4],
    [changeTerms, 2],
    [withdraw, 1],
  ] as const;
  const moves = mix.flatMap(([move, weight]) => Array(weight).fill(move));
  for (let step = 0; step < STEPS; step++) {
    risk = pick([0, 0, 0.02, 0.1]);
    await pick(moves)();
  }

  risk = 0;
  for (let day = 0; day < 2; day++) {
    now = latest = Math.max(latest, now) + 3 * DAY;
    await store.runJobs();
  }
  expect([...platform.live.keys()], "every link is revoked in the end").toEqual([]);
  const unexplained = store.logs.filter(
    ({ event, cause }) => event !== "checkout_failed" && cause && !cause.includes(PRIVATE),
  );
  expect(unexplained, "nothing fails but what was made to").toEqual([]);
  return auditor.seen;
}

const seen = new Set<string>();

test.each(SEEDS)("the eight promises hold after every step, with SEED=%i", async (seed) => {
  for (const each of await simulate(seed)) seen.add(each);
});

afterAll(() => {
  if (process.env.SEED) return;
  const expected = `discount replay ListPrices Closed discount_code checkout_link held code_used
    offer_expired offer_closed in_progress unavailable checkout_unavailable cart_mismatch withdrawn
    terms_changed term_declined offer_unchanged wrap net_30`;
  const slips = Object.keys({ ...CATALOG_SLIPS, ...POLICY_SLIPS });
  expect([...seen]).toEqual(expect.arrayContaining([...expected.split(/\s+/), ...slips]));
});
