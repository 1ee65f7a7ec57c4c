import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import { atOnce } from "../adapters/storage/set-up.js";
import { POSTGRES, usePostgres } from "../support/postgres.js";
import {
  type Message,
  messageOn,
  offerRequest,
  type Served,
  serve,
  shopFolder,
} from "../support/served.js";

const KILLS = Number(process.env.KILLS ?? 3);
const BUYERS = 16;

/** Everything that clients have been told, and the messages whose answers never came. */
class Witness {
  readonly answers = new Map<Message, string>();
  readonly unanswered = new Set<Message>();
  readonly codes = new Map<string, string>();
  readonly orders = new Map<string, string>();

  async send(gateway: Served, message: Message) {
    this.unanswered.add(message);
    const { status, text, body } = await gateway.send(message);
    this.unanswered.delete(message);
    expect(status, text).toBeLessThan(300);
    settle(this.answers, message, text, "an answer replays unchanged");
    if (body.handoff)
      settle(this.codes, body.offer_id, body.handoff.code, "an offer has one handoff");
    return body;
  }

  async spend(gateway: Served, code: string) {
    const order = randomUUID();
    const { body } = await gateway.hold(code, order);
    if (body.code === "code_used") return;
    expect(body).toHaveProperty("redemption_id");
    settle(this.orders, code, order, "a code is spent once");
    expect((await gateway.merchant(`/redemptions/${body.redemption_id}/confirm`)).status).toBe(200);
  }

  async buy(gateway: Served) {
    const first = await this.send(gateway, offerRequest());
    const offer = await this.send(gateway, messageOn(first, "counter", { total: 500 }));
    const [{ handoff }] = await atOnce(2, () => this.send(gateway, messageOn(offer, "accept")));
    await atOnce(2, () => this.spend(gateway, handoff.code));
  }

  /** Sends every message again, and tries for a second handoff and a second use of each code. */
  async recheck(gateway: Served) {
    await eachOf([...this.unanswered, ...this.answers.keys()], (each) => this.send(gateway, each));
    // Only now, because an Accept that was cut off is rightly refused once the code is spent.
    await eachOf([...this.codes], async ([offer_id, code]) => {
      const { body } = await gateway.send(messageOn({ offer_id }, "accept"));
      if (body.offer_status !== "redeemed")
        expect(body.handoff?.code, "an offer has one handoff").toBe(code);
      await this.spend(gateway, code);
    });
  }
}

function eachOf<T>(items: T[], visit: (item: T) => Promise<unknown>) {
  return atOnce(BUYERS, async () => {
    for (let item = items.pop(); item; item = items.pop()) await visit(item);
  });
}

function settle<Key>(known: Map<Key, string>, key: Key, value: string, promise: string) {
  expect(value, promise).toBe(known.get(key) ?? value);
  known.set(key, value);
}

async function killUnderLoad(env: Record<string, string>) {
  const folder = shopFolder({ settings: { policy: { offer_ttl: "1d" } } });
  const witness = new Witness();
  const start = () => serve(folder, { env, args: ["--no-request-log"] });
  let cutOff = 0;

  for (let kill = 0; kill < KILLS; kill++) {
    const gateway = await start();
    let deals = 0;
    let isKilled = false;
    const before = witness.unanswered.size;
    await atOnce(BUYERS, async () => {
      try {
        for (;;) {
          await witness.buy(gateway);
          if (++deals !== BUYERS + (kill % 7)) continue;
          setTimeout(
            () => {
              isKilled = true;
              void gateway.stop("SIGKILL");
            },
            (kill * 7) % 40,
          );
        }
      } catch (error) {
        // A broken connection is a TypeError, and a broken promise is not.
        if (!isKilled || !(error instanceof TypeError)) throw error;
      }
    });
    await gateway.stop("SIGKILL");
    cutOff += witness.unanswered.size - before;
  }

  const [answers, spent] = [witness.answers.size, witness.orders.size];
  await witness.recheck(await start());
  expect(cutOff).toBeGreaterThan(0);
  expect(spent).toBeGreaterThanOrEqual(KILLS * BUYERS);
  console.info(
    `${KILLS} kills: ${answers} answers, ${spent} codes spent, ${cutOff} messages cut off`,
  );
}

describe("SIGKILL under load loses nothing", { timeout: 60_000 * KILLS }, () => {
  it("on SQLite", () => killUnderLoad({}));

  describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
    const server = usePostgres();
    it("with one instance", async () => killUnderLoad({ DATABASE_URL: await server.create() }));
  });
});
