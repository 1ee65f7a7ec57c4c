// Which addresses the hosted agent calls for a visitor, and how much of an answer it reads.
import { FairPool } from "../../lib/fair-pool.js";
import { type FetchPublic, urlFault } from "../../lib/fetch-public.js";
import { readBounded } from "../../lib/read-body.js";
import { PATHS } from "../../protocol/constants.js";
import { StoreError } from "../client/errors.js";
import { type Fetch, storeFetch } from "../client/transport.js";
import { DeclinedError } from "../purchase/errors.js";
import type { Listing } from "../purchase/stores.js";
import type { Caller, Limits } from "./limits.js";

/** These four bound the memory that strangers' stores can take. */
const MAX_FETCHES = 100;
const MAX_BYTES = { message: 64 * 1024, document: 512 * 1024 };
const SHORT_PAGE = 10;
const READS_PER_STRANGER = 5;

export interface ReachOptions {
  /** The operator's stores. Only these may be on a private network. */
  readonly stores: readonly Listing[];
  /** Visitors may name no other. */
  readonly onlyNamed?: boolean;
  readonly fetch: typeof fetch;
  readonly fetchPublic: FetchPublic;
}

export class Reach {
  readonly #options: ReachOptions;
  readonly #limits: Limits;
  readonly #pool = new FairPool(MAX_FETCHES);

  constructor(options: ReachOptions, limits: Limits) {
    this.#options = options;
    this.#limits = limits;
  }

  /** The `fetch` for one connection to a store. Throws if the caller may not make it. */
  fetchFor(store: string, caller: Caller): Fetch {
    const { stores, onlyNamed } = this.#options;
    if (stores.some((each) => each.store === store)) {
      this.#limits.spend(caller, "", ["read"]);
      return storeFetch(store, { ...this.#options, named: new Set([new URL(store).origin]) });
    }
    if (onlyNamed) {
      const message = "This agent deals only with its own store, which find_stores gives.";
      throw new DeclinedError("store_not_allowed", message);
    }
    this.#limits.spend(caller, "", ["read"], READS_PER_STRANGER);
    return (url, init) => this.#fetchStranger(new URL(url), init, caller);
  }

  async #fetchStranger(url: URL, init: RequestInit, { network }: Caller): Promise<Response> {
    const fault = urlFault(url, false);
    if (fault) throw new StoreError("unreachable", `${url.origin} ${fault}, so it is not called.`);
    const { method, headers, body } = init;
    const response = await this.#pool.run(network.name, async (displaced) => {
      const signal = AbortSignal.any([displaced, init.signal ?? displaced]);
      const sent = { method, headers, body, signal, allowPrivate: false };
      const answer = await this.#options.fetchPublic(url.href, sent);
      // Too long an answer counts as empty, since it may be a shop's page for any unknown path.
      const bytes = await readBounded(answer.body, maxBytesOf(url));
      return new Response(bytes?.length ? (bytes as BodyInit) : null, answer);
    });
    if (!response) throw new Error("the agent is calling too many stores");
    return response;
  }
}

/** Only what is read and then dropped may be long. */
function maxBytesOf({ pathname, searchParams }: URL): number {
  const isLong = pathname === PATHS.llms || Number(searchParams.get("limit")) > SHORT_PAGE;
  return isLong ? MAX_BYTES.document : MAX_BYTES.message;
}
