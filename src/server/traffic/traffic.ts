import { Stage } from "./stage.js";

/** All that is recorded of a request. Nothing in it can name an offer, a code or a price. */
export type Answered = {
  readonly request_id: string;
  readonly method: string;
  /** The route's pattern, so there are only as many as the gateway has routes. */
  readonly route: string;
  readonly status: number;
  readonly ms: number;
};

export const BUCKETS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, Infinity];

export interface RouteCounts {
  readonly statuses: Map<number, number>;
  /** Each request is in one bucket only. */
  readonly buckets: number[];
  totalMs: number;
}

/** What this instance is answering and has answered. It outlives a change of configuration. */
export class Traffic {
  readonly stages = { verify: new Stage(), negotiate: new Stage() };
  readonly routes = new Map<string, RouteCounts>();
  inFlight = 0;
  onAnswered?: (answered: Answered) => void;

  record(answered: Answered): void {
    const { route, status, ms } = answered;
    let counts = this.routes.get(route);
    if (!counts) {
      counts = { statuses: new Map(), buckets: BUCKETS_MS.map(() => 0), totalMs: 0 };
      this.routes.set(route, counts);
    }
    const bucket = BUCKETS_MS.findIndex((bound) => ms <= bound);
    counts.statuses.set(status, (counts.statuses.get(status) ?? 0) + 1);
    counts.buckets[bucket] = (counts.buckets[bucket] ?? 0) + 1;
    counts.totalMs += ms;
    this.onAnswered?.(answered);
  }
}
