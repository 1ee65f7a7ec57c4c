import { Hono } from "hono";
import type { Jobs } from "../core/jobs/jobs.js";
import { type Clock, SECOND } from "../lib/time.js";
import { PATHS } from "../protocol/constants.js";
import { Stage } from "./load-shedding.js";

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

const MOST_FAILING_JOBS = 1000;
const HEADERS = { "content-type": "text/plain; version=0.0.4", "cache-control": "no-store" };

/** What follows the metric's name, and its value. */
type Sample = readonly [suffix: string, value: number];

/** Prometheus's text format. Mount it after the merchant API, whose check of the token covers it. */
export function metrics(traffic: Traffic, jobs: Jobs, now: Clock): Hono {
  return new Hono().get(`${PATHS.merchant}/metrics`, async () => {
    const text = trafficMetrics(traffic) + (await storageMetrics(jobs, now));
    return new Response(text, { headers: HEADERS });
  });
}

function family(name: string, type: string, help: string, samples: readonly Sample[]): string {
  const full = `agent_offers_${name}`;
  const lines = samples.map(([suffix, value]) => `${full}${suffix} ${value}\n`);
  return `# HELP ${full} ${help}\n# TYPE ${full} ${type}\n${lines.join("")}`;
}

function gauge(name: string, help: string, value: number): string {
  return family(name, "gauge", help, [["", value]]);
}

function trafficMetrics({ routes, stages, inFlight }: Traffic): string {
  const answers: Sample[] = [];
  const durations: Sample[] = [];
  for (const [pattern, { statuses, buckets, totalMs }] of routes) {
    const route = `route=${JSON.stringify(pattern)}`;
    for (const [status, count] of statuses) answers.push([`{${route},status="${status}"}`, count]);
    let count = 0;
    for (const [index, bound] of BUCKETS_MS.entries()) {
      count += buckets[index] ?? 0;
      const le = Number.isFinite(bound) ? bound / SECOND : "+Inf";
      durations.push([`_bucket{${route},le="${le}"}`, count]);
    }
    durations.push([`_sum{${route}}`, totalMs / SECOND], [`_count{${route}}`, count]);
  }
  const shed = Object.entries(stages).map(
    ([name, stage]): Sample => [`{stage="${name}"}`, stage.shed],
  );
  return (
    family("requests_total", "counter", "Requests answered.", answers) +
    family("request_duration_seconds", "histogram", "Time taken to answer.", durations) +
    family("shed_total", "counter", "Requests refused because of overload.", shed) +
    gauge("requests_in_flight", "Requests begun and not yet answered.", inFlight)
  );
}

/** Metrics are needed most while the database is down, so its failure is one of them. */
async function storageMetrics(jobs: Jobs, now: Clock): Promise<string> {
  const found = await Promise.all([jobs.failing(MOST_FAILING_JOBS), jobs.nextRunAt()]).catch(
    () => undefined,
  );
  const up = gauge("database_up", "Whether the database can be read.", found ? 1 : 0);
  if (!found) return up;
  const [failing, nextRunAt = Infinity] = found;
  const delay = Math.max(0, now() - nextRunAt) / SECOND;
  return (
    up +
    gauge("jobs_failing", "Jobs that are waiting to be tried again.", failing.length) +
    gauge("jobs_delay_seconds", "How long the oldest due job has waited.", delay)
  );
}
