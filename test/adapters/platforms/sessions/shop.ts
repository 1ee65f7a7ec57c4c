export const SHOP_URL = "https://sessions.test";
export const API_KEY = "sk_test_never_shown";

/** What the shop's discount engine says of a code: its amount, or undefined for a code it never heard of. */
export type Codes = (code: string, session) => Promise<number | undefined>;

/** The state of a shop that has checkout sessions. acp-shop.ts and ucp-shop.ts give it a protocol. */
export abstract class SessionShop {
  sessions = new Map();
  #created = 0;
  /** Messages, in either direction, that the official schemas refuse. */
  violations: string[] = [];
  requests: Request[] = [];
  currency = "USD";
  shipping = 0;
  /** Amount and basis, for a shop that works tax out at once. */
  tax?: { amount: number; included: boolean };
  automaticDiscount = 0;
  maxQuantity = Number.POSITIVE_INFINITY;
  /** Lists the discount, then charges as if it were not there. */
  ignoresDiscount = false;
  #answers = new Map();

  constructor(
    public prices: Record<string, number>,
    public codes: Codes,
  ) {}

  abstract answer(request: Request, path: string): Promise<Response>;

  fetch = async (input, init?) => {
    const request = new Request(input, init);
    this.requests.push(request.clone());
    return this.answer(request, new URL(request.url).pathname);
  };

  get open() {
    return [...this.sessions.values()].filter(({ status }) => status === "open");
  }

  /** The first answer under a key is given again as it was then. Undefined for another body. */
  async once(key: string, body: unknown, make: () => Promise<unknown>) {
    const fingerprint = JSON.stringify(body);
    if (!this.#answers.has(key)) this.#answers.set(key, { fingerprint, answer: await make() });
    const first = this.#answers.get(key);
    return first.fingerprint === fingerprint ? first.answer : undefined;
  }

  /** Undefined if an item is unknown. */
  async create(items, codes: string[]) {
    if (items.some(({ id }) => !(id in this.prices))) return undefined;
    const lines = items.map(({ id, quantity }) => ({
      id,
      quantity: Math.min(quantity, this.maxQuantity),
      price: this.prices[id],
    }));
    const id = `gid://shop/Checkout/${++this.#created}?key=k`;
    const session = {
      id,
      status: "open",
      currency: this.currency,
      lines,
      applied: [],
      refused: [],
    };
    for (const code of codes) {
      const amount = await this.codes(code, session);
      if (amount === undefined) session.refused.push(code);
      else session.applied.push({ code: code.toLowerCase(), amount });
    }
    if (this.automaticDiscount) {
      session.applied.push({ automatic: true, amount: this.automaticDiscount });
    }
    this.sessions.set(id, session);
    return session;
  }

  cancel(session) {
    if (session.status !== "open") return false;
    session.status = "canceled";
    return true;
  }

  /** The buyer pays. Returns what the goods cost, or undefined if the session cannot be paid. */
  pay(id: string) {
    const session = this.sessions.get(id);
    if (session.status !== "open") return undefined;
    session.status = "completed";
    session.order = `order-${[...this.sessions.keys()].indexOf(id) + 1}`;
    const { base, discount } = this.amounts(session);
    return base - discount;
  }

  amounts(session) {
    const base = session.lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
    const discount = session.applied.reduce((sum, { amount }) => sum + amount, 0);
    const added = this.tax && !this.tax.included ? this.tax.amount : 0;
    const total = base - (this.ignoresDiscount ? 0 : discount) + this.shipping + added;
    return { base, discount, total };
  }
}
