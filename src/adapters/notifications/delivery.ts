import type { WebhooksConfig } from "../../config/schema.js";
import type { JobHandlers } from "../../core/jobs/jobs.js";
import { hashOf } from "../../lib/crypto.js";
import { DAY, type Instant, SECOND } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";
import type { PlatformContext } from "../platforms/common/platform.js";
import { signatureHeaders, signingKeys } from "./signature.js";

const TIMEOUT_MS = 10 * SECOND;
const PAUSE_MS = 30 * SECOND;
const GIVE_UP_AFTER_MS = 3 * DAY;

/** A job's payload. The body is fixed when the event happens, and signed afresh for each try. */
export interface Delivery {
  readonly receiver: string;
  readonly id: string;
  readonly at: Instant;
  readonly body: string;
}

/** Stands for a URL in the queue and the log, because a URL may hold a token. */
export function receiverId(url: string): string {
  return hashOf(url).slice(0, 12);
}

interface Context extends Pick<PlatformContext, "secrets" | "fetch" | "now" | "log"> {
  readonly config: { readonly webhooks: WebhooksConfig };
}

/** Throws a SetupError if there are webhooks and no usable secret. */
export function webhookHandlers({ config, secrets, fetch: send, now, log }: Context): JobHandlers {
  const urls = new Map(config.webhooks.map(({ url }) => [receiverId(url), url]));
  const keys = urls.size > 0 ? signingKeys(secrets.AGENT_OFFERS_WEBHOOK_SECRET) : [];
  // Revocations share the queue, and must not wait behind a backlog for a receiver that is slow to fail.
  const pausedUntil = new Map<string, Instant>();

  /** The status, or undefined if there was no answer. */
  async function post(url: string, delivery: Delivery): Promise<number | undefined> {
    const headers = {
      "Content-Type": "application/json",
      "User-Agent": "agent-offers",
      ...signatureHeaders(keys, delivery, now()),
    };
    try {
      const response = await withTimeout(TIMEOUT_MS, (signal) =>
        send(url, { method: "POST", headers, body: delivery.body, redirect: "manual", signal }),
      );
      response.body?.cancel().catch(() => {});
      return response.status;
    } catch {
      return undefined;
    }
  }

  return {
    async webhook({ payload }) {
      const delivery = payload as Delivery;
      const url = urls.get(delivery.receiver);
      if (url === undefined) return undefined;
      const started = now();
      const isPaused = started < (pausedUntil.get(url) ?? 0);
      const status = isPaused ? undefined : await post(url, delivery);
      if (status !== undefined && status >= 200 && status < 300) return undefined;
      if (now() - started >= SECOND) pausedUntil.set(url, now() + PAUSE_MS);
      const cause = `${new URL(url).origin} ${status ? `answered ${status}` : "did not answer"}`;
      if (status !== 410 && now() - delivery.at < GIVE_UP_AFTER_MS) throw new Error(cause);
      log("error", "webhook_dropped", { id: delivery.id, cause });
      return undefined;
    },
  };
}
