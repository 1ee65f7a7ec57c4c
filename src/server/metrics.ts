// Counts what this instance answers, for the merchant API's /metrics.

import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { SECOND } from "../lib/time.js";
import type { LoadShedders } from "./load-shedding.js";
import { changesHealth } from "./merchant/changes.js";
import type { MerchantServices } from "./merchant/state.js";

const BUCKETS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000];
const MAX_FAILING_JOBS = 1000;

/** All that is recorded of a request. Nothing in it can name an offer, a code or a price. */
export type RequestRecord = {
  readonly request_id: string;
  readonly method: string;
  /** The route's pattern, so there are only as many as the gateway has routes. */
  readonly route: string;
  readonly status: number;
  readonly ms: number;
};

/** It outlives a change of configuration. */
export class Metrics {
  // Not the library's global registry, which belongs to the shop's own program.
  readonly #registry = new Registry();
  readonly #requests = new Counter({
    ...describe(
      this.#registry,
      "requests_total",
      "Requests answered. Look into any lasting rate of 503.",
    ),
    labelNames: ["route", "status"],
  });
  readonly #durations = new Histogram({
    ...describe(this.#registry, "request_duration_seconds", "Time taken to answer."),
    labelNames: ["route"],
    buckets: BUCKETS_MS.map((ms) => ms / SECOND),
  });
  inFlight = 0;
  /** For a request log. */
  onRecord?: (record: RequestRecord) => void;

  record(record: RequestRecord): void {
    const { route, status, ms } = record;
    this.#requests.inc({ route, status });
    this.#durations.observe({ route }, ms / SECOND);
    this.onRecord?.(record);
  }

  /** The counts, and readings that are taken now, in Prometheus's text format. */
  async text(services: MerchantServices, shedders: LoadShedders): Promise<string> {
    const { jobs, databaseFault, now } = services;
    const readings = Registry.merge([this.#registry]);
    const gauge = (name: string, help: string, value: number): void =>
      new Gauge(describe(readings, name, help)).set(value);

    const shed = new Counter({
      ...describe(readings, "shed_total", "Requests refused for overload. Look into any rise."),
      labelNames: ["stage"],
    });
    for (const [stage, shedder] of Object.entries(shedders)) shed.inc({ stage }, shedder.shed);
    gauge("requests_in_flight", "Requests begun and not yet answered.", this.inFlight);

    // Metrics are needed most while the database is down, so its failure is reported as one of them.
    const queue = await Promise.all([jobs.failing(MAX_FAILING_JOBS), jobs.nextRunAt()]).catch(
      () => undefined,
    );
    const isUp = queue && (await databaseFault()) === undefined;
    gauge("database_up", "1 if the database can be read and written, or else 0.", isUp ? 1 : 0);
    if (queue) {
      const [failing, nextRunAt = Infinity] = queue;
      const delay = Math.max(0, now() - nextRunAt) / SECOND;
      gauge(
        "jobs_failing",
        `Jobs that wait to be tried again, counted to ${MAX_FAILING_JOBS}. Look into any that last some minutes.`,
        failing.length,
      );
      gauge(
        "jobs_delay_seconds",
        "How long the oldest due job has waited. Look into more than a minute.",
        delay,
      );
    }
    const changes = await changesHealth(services).catch(() => undefined);
    if (changes) {
      const { held_changes: held, refused_changes: refused } = changes.fields;
      gauge("changes_held", "Changes that wait for the merchant to confirm them.", held.length);
      gauge("changes_refused", "Changes that were refused and are not yet mended.", refused.length);
    }
    return readings.metrics();
  }
}

function describe(
  registry: Registry,
  name: string,
  help: string,
): { name: string; help: string; registers: Registry[] } {
  return { name: `agent_offers_${name}`, help, registers: [registry] };
}
