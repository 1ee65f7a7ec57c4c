// Keeps a run safe for a live store. It waits when the store says to, stops when the store is down,
// and closes the offers and holds that the run opened.
import { type Clock, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { Offer } from "../../protocol/responses.js";
import type { ChannelClient } from "./channels.js";
import {
  isBusy,
  NoResponseError,
  NotCheckedError,
  type StoreRequest,
  type StoreResponse,
} from "./exchange.js";
import { at, textOf } from "./json.js";
import type { ChannelName, Operation } from "./suite.js";

const MAX_ATTEMPTS = 4;
const MAX_PAUSE_MS = 65 * SECOND;
/** Limits all pauses together, so that a store that is always busy cannot hold the run for ever. */
const MAX_TOTAL_PAUSE_MS = 10 * MINUTE;
const MAX_UNANSWERED_IN_A_ROW = 4;
const MAX_BUSY_IN_A_ROW = 3 * MAX_ATTEMPTS;
/** Allows for times written in whole seconds, and for instances whose clocks differ a little. */
const CLOCK_MARGIN_MS = 1.5 * SECOND;

export type Sleep = (milliseconds: number) => Promise<void>;

export class StoreSession {
  /** The valid offers seen so far, by id. */
  readonly offers = new Map<string, Offer>();
  readonly clock: StoreClock;
  /** Why the run ended early, if it did. */
  stopped: string | undefined;
  requests = 0;
  /** For each open offer or hold, by its id, the request that closes it. */
  readonly #open = new Map<string, StoreRequest>();
  #pauseLeft = MAX_TOTAL_PAUSE_MS;
  #unansweredInARow = 0;
  #busyInARow = 0;

  constructor(
    private readonly channels: Readonly<Partial<Record<ChannelName, ChannelClient>>>,
    private readonly now: Clock,
    private readonly sleep: Sleep,
  ) {
    this.clock = new StoreClock(now);
  }

  get leftOpen(): number {
    return this.#open.size;
  }

  /** Ends the run early. The first reason is the one that is reported. */
  stop(reason: string): void {
    this.stopped ??= reason;
  }

  /** Sends the request again while the store is busy, and once more if the first gets no response. */
  async send(request: StoreRequest): Promise<StoreResponse> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.sendOnce(request).catch((error) => {
        if (!(error instanceof NoResponseError) || attempt > 1) throw error;
      });
      if (!response) continue;
      if (!isBusy(response) || attempt === MAX_ATTEMPTS) return response;
      const { headers, body } = response;
      const retryAfter = Number(headers?.["retry-after"] ?? textOf(at(body, "retry_after")));
      const pause = (retryAfter > 0 ? retryAfter : attempt) * SECOND;
      if (pause > Math.min(MAX_PAUSE_MS, this.#pauseLeft)) {
        this.stop(`The store asks for a wait of ${pause / SECOND} s. Run this again later.`);
        return response;
      }
      this.#pauseLeft -= pause;
      const wasStopped = this.stopped;
      await this.sleep(pause);
      // An interruption ends the pause early, so a retry now would come before the store allows it.
      if (this.stopped !== wasStopped) return response;
    }
  }

  async sendOnce(request: StoreRequest): Promise<StoreResponse> {
    const channel = this.channels[request.channel];
    if (!channel) throw new NotCheckedError("an mcp_endpoint in the discovery document");
    const sentAt = this.now();
    this.requests++;
    try {
      const response = await channel(request);
      this.#unansweredInARow = 0;
      this.#busyInARow = isBusy(response) ? this.#busyInARow + 1 : 0;
      if (this.#busyInARow >= MAX_BUSY_IN_A_ROW)
        this.stop(`The store keeps answering ${response.status}. Run this again later.`);
      this.#track(request, response, sentAt);
      return response;
    } catch (error) {
      if (error instanceof NoResponseError && ++this.#unansweredInARow >= MAX_UNANSWERED_IN_A_ROW)
        this.stop(`The store stopped answering. The run needs ${error.message}.`);
      throw error;
    }
  }

  /** Waits until the instant has passed on the store's clock, unless the run has stopped. */
  async waitUntil(instant: Instant): Promise<void> {
    const pause = this.clock.timeUntil(instant);
    if (pause > 0 && !this.stopped) await this.sleep(pause);
  }

  /** Releases holds and expires offers, newest first. One that gets no final response stays open. */
  async cleanUp(): Promise<void> {
    for (const [id, request] of [...this.#open].reverse()) {
      if (this.#unansweredInARow > MAX_UNANSWERED_IN_A_ROW) return;
      const response = await this.send(request).catch((error) => {
        if (!(error instanceof NoResponseError)) throw error;
      });
      if (response && !isBusy(response)) this.#open.delete(id);
    }
  }

  /** Notes the offer or hold that a response opened or closed. */
  #track(request: StoreRequest, { body, replayed }: StoreResponse, sentAt: Instant): void {
    const { operation, on = "", by } = request;
    const closeWith = (closing: Operation, id: string): void => {
      const message = { id: crypto.randomUUID() };
      this.#open.set(id, { operation: closing, channel: "http", by, on: id, message });
    };
    const [offerId, redemptionId] = [at(body, "offer_id"), at(body, "redemption_id")];
    const type = at(body, "type");
    if (type === "Offer" && typeof offerId === "string" && !this.offers.has(offerId)) {
      if (operation === "counter_offer") this.#open.delete(on);
      closeWith("expire_offer", offerId);
      if (!Offer.safeParse(body).success) return;
      const offer = body as Offer;
      this.offers.set(offerId, offer);
      if (operation === "request_offer" && !replayed)
        this.clock.observe(Date.parse(offer.issued_at), sentAt);
    } else if (type === "Closed") this.#open.delete(on);
    else if (typeof redemptionId === "string") {
      if (operation === "hold") closeWith("release", redemptionId);
      else this.#open.delete(redemptionId);
    }
  }
}

/**
 * Estimates how far the store's clock is ahead of ours. An offer is issued after its request is sent
 * and before its response arrives, so each `issued_at` gives a lower and an upper bound.
 */
class StoreClock {
  #minOffset: number | undefined;
  #maxOffset: number | undefined;

  constructor(private readonly now: Clock) {}

  observe(issuedAt: Instant, sentAt: Instant): void {
    this.#minOffset = Math.max(issuedAt - this.now(), this.#minOffset ?? -Infinity);
    this.#maxOffset = Math.min(issuedAt - sentAt, this.#maxOffset ?? Infinity);
  }

  mayHavePassed(instant: Instant): boolean {
    const offset = Math.max(this.#minOffset ?? 0, this.#maxOffset ?? 0);
    return this.now() + offset + CLOCK_MARGIN_MS >= instant;
  }

  /** How long until the instant has certainly passed. */
  timeUntil(instant: Instant): number {
    const offset = Math.min(this.#minOffset ?? 0, this.#maxOffset ?? 0);
    return instant + CLOCK_MARGIN_MS - this.now() - offset;
  }
}
