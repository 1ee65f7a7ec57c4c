// The offers that visitors hold at stores and have not paid. Where a store has a budget, each takes
// some of the agent's share. Where it keeps scores, each that is accepted and lapses lowers the agent's.
import { type Clock, DAY, type Instant, MINUTE } from "../../lib/time.js";
import { sum } from "../../protocol/money.js";
import type { Offer } from "../../protocol/responses.js";
import { isWithdrawn } from "../client/verify.js";
import { DeclinedError } from "../purchase/errors.js";
import type { AgentStorage } from "./database.js";
import type { Caller } from "./limits.js";

export const DEFAULT_MAX_UNITS = 10;
/** A default score of 0.5 loses a fifth each time: 0.32 after two, and under a gate of 0.3 after three. */
export const DEFAULT_MAX_UNPAID = 2;
/** How long a visitor may be idle and keep its open offers, and how often an order is read. */
const IDLE_MS = 30 * MINUTE;

/** `units` and `unpaid` are multiples of a visitor's limits. `rows` counts all stores together. */
const NETWORKS = {
  address: {
    units: 2,
    rows: 500,
    // A score does not recover with time, so only a payment clears a lapsed order within the year.
    scored: { unpaid: 1, remembered: 365 * DAY },
    unscored: { unpaid: 10, remembered: DAY },
  },
  shared: {
    units: 20,
    rows: 50_000,
    // Its many people abandon checkouts as others do, and two of them must not shut out the rest.
    scored: { unpaid: 50, remembered: DAY },
    unscored: { unpaid: 250, remembered: DAY },
  },
};
/** A gateway's longest offer. A stranger's store may claim any. */
const LONGEST_OFFER_MS = 30 * DAY;

export interface HoldOptions {
  /** The units that one visitor may hold in unpaid offers, at a store that counts those. */
  readonly maxUnits?: number;
  /** The accepted offers that one visitor, or one address, may leave unpaid at a store that keeps scores. */
  readonly maxUnpaid?: number;
}

/** Who is dealing with which store. Several of a store's addresses may have one gateway. */
export interface Dealing extends Caller {
  readonly store: string;
  readonly gateway: string;
  /** The store's `identity.counts_unpaid`. */
  readonly counted: readonly string[];
}

export interface Hold {
  readonly id: number;
  readonly gateway: string;
  readonly store: string;
  readonly visitor: string;
  readonly network: string;
  /** Empty while the request for it is under way. */
  readonly offer_id: string;
  readonly units: number;
  readonly accepted_at: Instant | null;
  /** Its units count until then. */
  readonly ends_at: Instant;
  /** When to ask the store about it. Null once it has lapsed unpaid. */
  readonly due_at: Instant | null;
  readonly forget_at: Instant;
}

export class Holds {
  readonly #storage: AgentStorage;
  readonly #maxUnits: number;
  readonly #maxUnpaid: number;
  readonly #now: Clock;

  constructor(options: HoldOptions, storage: AgentStorage, now: Clock) {
    this.#storage = storage;
    this.#maxUnits = options.maxUnits ?? DEFAULT_MAX_UNITS;
    this.#maxUnpaid = options.maxUnpaid ?? DEFAULT_MAX_UNPAID;
    this.#now = now;
  }

  find({ gateway, key }: Dealing, offerId: string): Hold | undefined {
    return this.#where("visitor = ? AND gateway = ? AND offer_id = ?", key, gateway, offerId)[0];
  }

  /** Takes room for a new offer, or for more units in `old`, before the store is asked. Or throws. */
  reserve(dealing: Dealing, units: number, old?: Hold): Hold {
    if (dealing.counted.includes("offers")) this.#requireRoom(dealing, units, old);
    if (!old) return this.#insert(dealing, units);
    return this.#update(old, { units, network: dealing.network.name });
  }

  #requireRoom(dealing: Dealing, units: number, old: Hold | undefined): void {
    const { key, network } = dealing;
    const most = this.#maxUnits;
    if (units > most) {
      const message = `This agent asks this store for at most ${most} units at a time, not ${units}. Ask for fewer, or contact the store about a larger order.`;
      throw new DeclinedError("basket_too_large", message);
    }
    const live = this.#around(dealing).filter(
      ({ id, ends_at }) => id !== old?.id && ends_at > this.#now(),
    );
    const own = live.filter((each) => each.visitor === key);
    const shared = live.filter((each) => each.network === network.name);
    checkRoom("You", own, units, most);
    checkRoom("People on your network", shared, units, most * NETWORKS[network.kind].units);
  }

  /** The unpaid orders that stand in the way of another Accept: the visitor's own, or its network's. */
  blockingAccept(dealing: Dealing): Hold[] {
    const { key, network } = dealing;
    const unpaid = this.#around(dealing).filter((each) => each.accepted_at !== null);
    const own = unpaid.filter((each) => each.visitor === key);
    if (own.length >= this.#maxUnpaid * orderLimit(dealing, "address").unpaid) return own;
    const shared = unpaid.filter((each) => each.network === network.name);
    return shared.length >= this.#maxUnpaid * orderLimit(dealing).unpaid ? shared : [];
  }

  /** Counts an Accept as unpaid from before it is sent. Throws if too many are. */
  accept(dealing: Dealing, offer: Offer): Hold {
    const { length } = this.blockingAccept(dealing);
    if (length > 0) {
      const isForLong = orderLimit(dealing).remembered > DAY;
      const advice = isForLong
        ? "No other can be accepted there until an order is paid."
        : "Pay one, or try tomorrow.";
      const message = `You or others on your network have left ${length} accepted offers unpaid at this store. ${advice}`;
      throw new DeclinedError("unpaid_orders", message);
    }
    const { network } = dealing;
    const hold = this.find(dealing, offer.offer_id) ?? this.#insert(dealing, unitsIn(offer.lines));
    const ends_at = this.#endOf(offer.expires_at);
    return this.#update(hold, {
      ...{ offer_id: offer.offer_id, network: network.name, accepted_at: this.#now() },
      ...{ ends_at, forget_at: ends_at + orderLimit(dealing).remembered },
    });
  }

  /** The time to pay may outlast the offer. */
  payBy(hold: Hold, time: string): void {
    const ends_at = this.#endOf(time);
    this.#update(hold, { ends_at, forget_at: hold.forget_at + ends_at - hold.ends_at });
  }

  /** Takes in what the store says of a held offer, or of the one that has replaced it. */
  follow(hold: Hold, offer: Offer): void {
    const { status, offer_id, review } = offer;
    const reviewEnd = review?.status === "pending" ? this.#endOf(review.until) : 0;
    const isAccepted = hold.accepted_at !== null;
    const newest = offer.current_offer_id || offer_id;
    if (newest !== offer_id) this.#update(hold, { offer_id: newest });
    else if (status === "redeemed") this.#paid(hold);
    else if (status === "rejected" || isWithdrawn(offer)) {
      this.release(hold);
    } else if (status === "expired" && isAccepted) this.#update(hold, { due_at: null });
    else if (status === "expired" && reviewEnd <= this.#now()) this.release(hold);
    else if (!isAccepted) {
      const ends_at = Math.max(this.#endOf(offer.expires_at), reviewEnd);
      this.#update(hold, { offer_id, units: unitsIn(offer.lines), ends_at, forget_at: ends_at });
    }
  }

  /** Puts a hold back as it was, after the store has refused a change to it. */
  restore(hold: Hold): void {
    this.#update(hold, hold);
  }

  release({ id }: Hold): void {
    this.#storage.query("DELETE FROM holds WHERE id = ?", id);
  }

  /** The visitor is not idle. */
  touch(visitor: string): void {
    const statement = "UPDATE holds SET due_at = ? WHERE visitor = ? AND accepted_at IS NULL";
    this.#storage.query(statement, this.#now() + IDLE_MS, visitor);
  }

  /** Networks take turns, so that one with many slow stores delays only its own. */
  due(limit: number): Hold[] {
    const turn = "row_number() OVER (PARTITION BY network ORDER BY due_at)";
    return this.#where(`due_at <= ? ORDER BY ${turn} LIMIT ?`, this.#now(), limit);
  }

  /** The hold as it is now, if it is still due. It is then not due again for a while. */
  claim({ id }: Hold): Hold | undefined {
    const [hold] = this.#where("id = ? AND due_at <= ?", id, this.#now());
    return hold && this.#update(hold, { due_at: this.#now() + IDLE_MS });
  }

  /**
   * A payment raises the agent's low score by more than one lapse lowered it. So each network is
   * forgiven one order that lapsed before this one was accepted.
   */
  #paid(hold: Hold): void {
    this.#storage.transaction(() => {
      const { query } = this.#storage;
      if (query("DELETE FROM holds WHERE id = ? RETURNING id", hold.id).length === 0) return;
      query(
        `DELETE FROM holds WHERE id IN (SELECT min(id) FROM holds
           WHERE gateway = ? AND due_at IS NULL AND ends_at <= ? GROUP BY network)`,
        ...[hold.gateway, hold.accepted_at],
      );
    });
  }

  /** The holds at this gateway of the visitor and of its network, the newest first. */
  #around({ gateway, key, network }: Dealing): Hold[] {
    return this.#where(
      "(visitor = ? OR network = ?) AND gateway = ? AND forget_at > ? ORDER BY id DESC",
      ...[key, network.name, gateway, this.#now()],
    );
  }

  #insert({ gateway, store, key, network }: Dealing, units: number): Hold {
    const { query } = this.#storage;
    const last = NETWORKS[network.kind].rows - 1;
    if (query("SELECT 1 FROM holds WHERE network = ? LIMIT 1 OFFSET ?", network.name, last)[0]) {
      throw new DeclinedError("too_much_held", "Your network has too many unpaid offers.");
    }
    const due = this.#now() + IDLE_MS;
    return query(
      "INSERT INTO holds VALUES (NULL, ?, ?, ?, ?, '', ?, NULL, ?, ?, ?) RETURNING *",
      ...[gateway, store, key, network.name, units, due, due, due],
    )[0] as Hold;
  }

  #update(hold: Hold, fields: Partial<Hold>): Hold {
    const columns = Object.keys(fields).map((name) => `${name} = ?`);
    const statement = `UPDATE holds SET ${columns.join(", ")} WHERE id = ?`;
    this.#storage.query(statement, ...Object.values(fields), hold.id);
    return { ...hold, ...fields };
  }

  #where(condition: string, ...params: (string | number)[]): Hold[] {
    return this.#storage.query(`SELECT * FROM holds WHERE ${condition}`, ...params) as Hold[];
  }

  #endOf(time: string): Instant {
    return Math.min(Date.parse(time) || Infinity, this.#now() + LONGEST_OFFER_MS);
  }
}

function orderLimit(
  { counted, network }: Dealing,
  kind = network.kind,
): { readonly unpaid: number; readonly remembered: number } {
  return NETWORKS[kind][counted.includes("orders") ? "scored" : "unscored"];
}

export function unitsIn(lines: readonly { readonly quantity: number }[]): number {
  return sum(lines, ({ quantity }) => quantity);
}

/** One unit may take a large discount, so offers are counted too: half as many as units. */
function checkRoom(who: string, held: readonly Hold[], wanted: number, most: number): void {
  const units = sum(held, (each) => each.units);
  const offers = Math.ceil(most / 2);
  if (units + wanted <= most && held.length < offers) return;
  const message = `${who} hold ${units} units in ${held.length} unpaid offers at this store, and may hold ${most} in ${offers}. Ask for fewer, pay or reject an offer, or try later.`;
  throw new DeclinedError("too_much_held", message);
}
