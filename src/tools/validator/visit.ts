import { type Clock, MINUTE, SECOND } from "../../lib/time.js";
import { Offer } from "../../protocol/responses.js";
import { type Call, type Door, type Reply, Silence, Unchecked } from "./exchange.js";
import { at, textOf } from "./json.js";
import { StoreClock } from "./store-clock.js";
import type { DoorName } from "./suite.js";

const MAX_ATTEMPTS = 4;
const LONGEST_PAUSE_MS = 65 * SECOND;
/** For all pauses together, so that a store which is always busy cannot hold the run for ever. */
const PATIENCE_MS = 10 * MINUTE;
const SILENCES_TO_STOP = 4;
const BUSY_ANSWERS_TO_STOP = 3 * MAX_ATTEMPTS;

export type Sleep = (milliseconds: number) => Promise<void>;

export function isBusy({ status, body }: Reply): boolean {
  const code = at(body, "code");
  if (status === 429) return code !== "signature_reused";
  return code === "in_progress" || [502, 503, 504].includes(status ?? 0);
}

/** The validator's manners: it waits when told to, and closes what it opened. */
export class Visit {
  readonly offers: Map<string, Offer> = new Map();
  readonly clock: StoreClock;
  /** Why nothing more is asked of the store, once that is so. */
  stopped: string | undefined;
  requests = 0;
  /** How to undo each thing that is open, by its id. */
  readonly #open = new Map<string, Call>();
  #patience = PATIENCE_MS;
  #silences = 0;
  #busyAnswers = 0;

  constructor(
    private readonly doors: Readonly<Partial<Record<DoorName, Door>>>,
    private readonly now: Clock,
    private readonly sleep: Sleep,
  ) {
    this.clock = new StoreClock(now);
  }

  /** Sends the same message again while the store is busy or silent. */
  async send(call: Call): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const reply = await this.sendOnce(call).catch((error) => {
        if (!(error instanceof Silence) || attempt > 1) throw error;
      });
      if (!reply) continue;
      if (!isBusy(reply) || attempt === MAX_ATTEMPTS) return reply;
      const asked = Number(reply.headers?.["retry-after"] ?? textOf(at(reply.body, "retry_after")));
      const pause = (asked > 0 ? asked : attempt) * SECOND;
      if (pause > Math.min(LONGEST_PAUSE_MS, this.#patience)) {
        this.stopped ??= `The store asks for a wait of ${pause / SECOND} s. Run this again later.`;
        return reply;
      }
      this.#patience -= pause;
      const wasStopped = this.stopped;
      await this.sleep(pause);
      // An interruption cuts the wait short, and the store is still owed the rest of it.
      if (this.stopped !== wasStopped) return reply;
    }
  }

  async sendOnce(call: Call): Promise<Reply> {
    const door = this.doors[call.door];
    if (!door) throw new Unchecked("an mcp_endpoint in the discovery document");
    const sentAt = this.now();
    this.requests++;
    try {
      const reply = await door(call);
      this.#silences = 0;
      this.#busyAnswers = isBusy(reply) ? this.#busyAnswers + 1 : 0;
      if (this.#busyAnswers >= BUSY_ANSWERS_TO_STOP)
        this.stopped ??= `The store keeps answering ${reply.status}. Run this again later.`;
      this.#note(call, reply, sentAt);
      return reply;
    } catch (error) {
      if (error instanceof Silence && ++this.#silences >= SILENCES_TO_STOP)
        this.stopped ??= `The store stopped answering. The run needs ${error.message}.`;
      throw error;
    }
  }

  #note({ operation, on = "", by }: Call, { body, replayed }: Reply, sentAt: number): void {
    const undo = (id: string, how: Call["operation"]): void => {
      const message = { id: crypto.randomUUID() };
      this.#open.set(id, { operation: how, door: "http", by, on: id, message });
    };
    const [offerId, redemptionId] = [at(body, "offer_id"), at(body, "redemption_id")];
    const type = at(body, "type");
    if (type === "Offer" && typeof offerId === "string" && !this.offers.has(offerId)) {
      if (operation === "counter_offer") this.#open.delete(on);
      undo(offerId, "expire_offer");
      if (!Offer.safeParse(body).success) return;
      const offer = body as Offer;
      this.offers.set(offerId, offer);
      if (operation === "request_offer" && !replayed)
        this.clock.note(Date.parse(offer.issued_at), sentAt);
    } else if (type === "Closed") this.#open.delete(on);
    else if (typeof redemptionId === "string") {
      if (operation === "hold") undo(redemptionId, "release");
      else this.#open.delete(redemptionId);
    }
  }

  get leftOpen(): number {
    return this.#open.size;
  }

  /** Releases holds and expires offers, newest first. What gets no final answer stays open. */
  async close(): Promise<void> {
    for (const [id, call] of [...this.#open].reverse()) {
      if (this.#silences > SILENCES_TO_STOP) continue;
      const reply = await this.send(call).catch((error) => {
        if (!(error instanceof Silence)) throw error;
      });
      if (reply && !isBusy(reply)) this.#open.delete(id);
    }
  }
}
