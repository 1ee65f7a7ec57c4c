// Stands between the chat and a language model. It caps the calls, makes at most one for a message,
// and has an answer ready when the model has none.

import type { ModelConfig } from "../../config/chat.js";
import type { IdentityConfig } from "../../config/identity.js";
import { errorText } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import { type Clock, DAY, dayOf, type Instant, timestamp } from "../../lib/time.js";
import { sleep, withTimeout } from "../../lib/timeout.js";
import type { LanguageModel, Prompt } from "./language-model.js";

/** A hosted assistant is one agent for many buyers, so each chat has a cap too. */
export const CALLS_PER_CHAT = 20;
const AGENT_SHARE = 1 / 4;
/** Identities are free, so strangers together must leave something to the listed agents. */
const UNLISTED_SHARE = 3 / 4;
const POLL_MS = 100;
const MAX_CAUSE_LENGTH = 300;

interface Question<T> {
  /** The same for a replay of the message, and for nothing else. */
  readonly key: string;
  readonly agent: string;
  readonly chat: string;
  readonly keepUntil: Instant;
  readonly prompt: Prompt;
  /** Checks the model's text, and throws if it is of no use. The result is stored as JSON. */
  read(answer: string): T;
  readonly fallback: T;
}

export interface ChatModel {
  /** Never throws. A question that was asked before gets its first result again. */
  ask<T>(question: Question<T>): Promise<T>;
  /** The result of a question that was asked before. It makes no call. */
  recall<T>(key: string): Promise<T | undefined>;
  /** For the merchant's health. */
  warnings(): Promise<string[]>;
}

interface CallAllowance {
  readonly key: string;
  readonly calls: number;
  readonly keepUntil: Instant;
}

export interface ModelFailure {
  readonly at: Instant;
  readonly cause: string;
}

/** Durable, and shared by every instance. */
export interface ModelCalls {
  /** In one write, claims the key and takes a call from each allowance, or else does neither. */
  begin(
    key: string,
    keepUntil: Instant,
    allowances: readonly CallAllowance[],
  ): Promise<"begun" | "taken" | "capped">;
  /** Stores a result unless the key has one, and returns the one that it then has. */
  settle(key: string, result: string): Promise<string>;
  resultOf(key: string): Promise<string | undefined>;
  used(allowanceKey: string): Promise<number>;
  /** Null once a call has gone well. */
  setFailure(failure: ModelFailure | null): Promise<void>;
  failure(): Promise<ModelFailure | undefined>;
}

export function createChatModel(options: {
  readonly model: LanguageModel;
  readonly settings: ModelConfig;
  readonly identity: IdentityConfig;
  readonly calls: ModelCalls;
  readonly now: Clock;
  readonly log: Log;
}): ChatModel {
  const { model, settings, identity, calls, now, log } = options;
  const listed = new Set(identity.agents.map(({ url }) => url));

  function daily(name: string, share = 1): CallAllowance {
    const key = `${dayOf(now())} ${name}`;
    return { key, calls: Math.floor(settings.calls_per_day * share), keepUntil: now() + 2 * DAY };
  }

  function allowancesFor({ agent, chat, keepUntil }: Question<unknown>): CallAllowance[] {
    const always = [daily("store"), { key: `chat ${chat}`, calls: CALLS_PER_CHAT, keepUntil }];
    if (listed.has(agent)) return [...always, daily(`agent ${agent}`, AGENT_SHARE)];
    // A host can publish any number of key directories.
    const host = daily(`host ${new URL(agent).hostname}`, AGENT_SHARE);
    return [...always, host, daily("unlisted", listed.size > 0 ? UNLISTED_SHARE : 1)];
  }

  async function call<T>({ prompt, read, fallback }: Question<T>): Promise<T> {
    try {
      const result = read(await withTimeout(settings.timeout, (signal) => model(prompt, signal)));
      await calls.setFailure(null);
      return result;
    } catch (error) {
      const cause = errorText(error).slice(0, MAX_CAUSE_LENGTH);
      log("warn", "chat_model_failed", { cause });
      await calls.setFailure({ at: now(), cause });
      return fallback;
    }
  }

  /** A duplicate waits for the first message's call, whose instance may have died. */
  async function awaitResult(key: string): Promise<string | undefined> {
    for (let waited = 0; waited <= settings.timeout; waited += POLL_MS) {
      const result = await calls.resultOf(key);
      if (result !== undefined) return result;
      await sleep(POLL_MS);
    }
    return undefined;
  }

  async function ask<T>(question: Question<T>): Promise<T> {
    const { key, keepUntil, fallback } = question;
    const state = await calls.begin(key, keepUntil, allowancesFor(question));
    if (state === "capped") return fallback;
    const earlier = state === "taken" ? await awaitResult(key) : undefined;
    if (earlier !== undefined) return JSON.parse(earlier);
    const result = state === "begun" ? await call(question) : fallback;
    return JSON.parse(await calls.settle(key, JSON.stringify(result)));
  }

  return {
    ask: (question) =>
      ask(question).catch((error: unknown) => {
        log("error", "chat_model_skipped", { cause: errorText(error) });
        return question.fallback;
      }),

    async recall(key) {
      const result = await calls.resultOf(key);
      return result === undefined ? undefined : JSON.parse(result);
    },

    async warnings() {
      const cap = daily("store");
      const [failure, used] = await Promise.all([calls.failure(), calls.used(cap.key)]);
      return [
        failure &&
          `The chat's model failed at its last call (${timestamp(failure.at)}), so the rules answered. The cause: ${failure.cause}`,
        used >= cap.calls &&
          `The chat's model has made its ${cap.calls} calls for today (chat.model.calls_per_day). The rules answer until midnight UTC.`,
      ].filter((warning) => typeof warning === "string");
    },
  };
}
