// Every visitor signs as one agent, so each gets a share of what a store allows that agent. A new
// visitor is free, so the network that it comes from has a share too.
import ipaddr from "ipaddr.js";
import { ConcurrencyLimiter } from "../../lib/concurrency.js";
import { type BucketStore, type Limit, RateLimiter } from "../../lib/rate-limiter.js";
import { type Clock, MINUTE, SECOND } from "../../lib/time.js";
import { DeclinedError } from "../purchase/errors.js";

/** The offers and counters a minute that a gateway allows an agent by default. */
export const DEFAULT_STORE_RATE = 120;

/** Anthropic's published range, from which Claude calls for all of its users. */
const ASSISTANT_RANGES = ["160.79.104.0/21"];

const MAX_BUCKETS = 50_000;
const MAX_CALLS = { visitor: 8, address: 100, shared: 500, all: 1000 };

/** Where a request comes from: an IPv4 address, an IPv6 /56, or a host with many users. */
export interface CallerNetwork {
  readonly name: string;
  readonly kind: "address" | "shared";
}

export interface Caller {
  readonly key: string;
  readonly network: CallerNetwork;
}

/** `bid` is an offer or a counter, which a gateway counts together. `open` is an offer alone. */
export type RequestKind = "read" | "open" | "bid" | "follow_up";

interface Shares {
  readonly visitor: number;
  readonly address: number;
  readonly shared: number;
  readonly per: number;
}

export interface LimitOptions {
  /** The offers and counters a minute that stores allow this agent. */
  readonly storeRate?: number;
  /** Further ranges, in CIDR notation, from which a host calls for many users. */
  readonly sharedRanges?: readonly string[];
}

export class Limits {
  readonly #shares: Record<RequestKind, Shares>;
  readonly #ranges: ReturnType<typeof ipaddr.parseCIDR>[];
  readonly #buckets: RateLimiter;
  readonly #calls = new ConcurrencyLimiter();
  readonly #now: Clock;

  constructor(options: LimitOptions, buckets: BucketStore, now: Clock) {
    const { storeRate: rate = DEFAULT_STORE_RATE, sharedRanges = [] } = options;
    this.#shares = {
      read: { visitor: 300, address: 1500, shared: 15_000, per: MINUTE },
      // Lower than `bid`, so that a flood of new visitors leaves room for those who are haggling.
      open: { visitor: 10, address: rate / 4, shared: rate / 3, per: MINUTE },
      bid: { visitor: 30, address: rate / 2, shared: (rate * 3) / 4, per: MINUTE },
      follow_up: { visitor: 60, address: 150, shared: 225, per: MINUTE },
    };
    this.#ranges = [...ASSISTANT_RANGES, ...sharedRanges].map((range) => ipaddr.parseCIDR(range));
    this.#buckets = new RateLimiter(MAX_BUCKETS, buckets);
    this.#now = now;
  }

  networkOf(text: string): CallerNetwork {
    if (!ipaddr.isValid(text)) return { name: "unknown", kind: "address" };
    const address = ipaddr.process(text);
    const range = this.#ranges.find((r) => r[0].kind() === address.kind() && address.match(r));
    if (range) return { name: range.join("/"), kind: "shared" };
    // A home or a small server is given a /56 or a /64, and may use any address in it.
    const prefix = address.toByteArray().slice(0, 7);
    return { name: prefix.join("."), kind: "address" };
  }

  /** Takes `cost` from each share of these actions at the gateway, or throws and takes nothing. */
  spend(
    { key, network }: Caller,
    gateway: string,
    actions: readonly RequestKind[],
    cost = 1,
  ): void {
    const limits = actions.flatMap((action): Limit[] => {
      const { visitor, per, [network.kind]: count } = this.#shares[action];
      const name = action === "read" ? action : `${action} ${gateway}`;
      const ofNetwork: Limit = [`${name} ${network.name}`, { count, per }];
      return [ofNetwork, [`${name} ${key}`, { count: visitor, per }]];
    });
    const wait = Math.ceil(this.#buckets.waitFor(this.#now(), ...limits) / SECOND);
    if (wait > 0) {
      const message = `Too many requests have come from you or your network. Wait ${wait} s.`;
      throw new DeclinedError("rate_limited", message);
    }
    this.#buckets.charge(this.#now(), cost, ...limits);
  }

  /** Runs a call that holds memory while it lasts, or throws if too many are under way. */
  async during<T>({ key, network }: Caller, call: () => Promise<T>): Promise<T> {
    const release = this.#calls.tryAcquire(
      [key, MAX_CALLS.visitor],
      [network.name, MAX_CALLS[network.kind]],
      ["", MAX_CALLS.all],
    );
    if (!release) throw new DeclinedError("busy", "Too many calls are under way. Try again soon.");
    try {
      return await call();
    } finally {
      release();
    }
  }
}
