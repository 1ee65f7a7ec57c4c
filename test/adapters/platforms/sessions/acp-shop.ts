import { createHmac } from "node:crypto";
import { API_KEY, SessionShop, SHOP_URL } from "./shop.js";
import { acpFaults } from "./specs.js";

const entry = (type: string, amount: number) => ({ type, display_text: type, amount });

export class AcpShop extends SessionShop {
  discovery = {
    protocol: { name: "acp", version: "2026-04-17", supported_versions: ["2026-04-17"] },
    api_base_url: `${SHOP_URL}/acp/v1/`,
    transports: ["rest"],
    capabilities: { services: ["checkout"], extensions: [{ name: "discount" }] },
  };

  #send(definition: string, body: unknown, status = 200) {
    this.violations.push(...acpFaults(definition, body));
    return Response.json(body, { status });
  }

  #error(status: number, code: string, message = code) {
    return this.#send("Error", { type: "invalid_request", code, message }, status);
  }

  async answer(request: Request, path: string) {
    if (path === "/.well-known/acp.json") return this.#send("DiscoveryResponse", this.discovery);
    const [route, id, cancel] =
      /^\/acp\/v1\/checkout_sessions(?:\/([^/]+)(\/cancel)?)?$/.exec(path) ?? [];
    if (!route) return this.#error(404, "not_found");
    const given = request.headers.get("Authorization");
    if (given !== `Bearer ${API_KEY}`) return this.#error(401, "unauthorized", `Bad key: ${given}`);
    if (!this.discovery.protocol.supported_versions.includes(request.headers.get("API-Version"))) {
      return this.#error(400, "unsupported_api_version");
    }
    const key = request.headers.get("Idempotency-Key");
    if ((request.method === "POST") !== Boolean(!id || cancel)) return this.#error(405, "method");
    if (request.method === "POST") {
      if (!key) return this.#error(400, "idempotency_key_required");
      if (request.headers.get("Content-Type") !== "application/json")
        return this.#error(415, "type");
    }
    if (!id) return this.#create(key, await request.json());
    const session = this.sessions.get(decodeURIComponent(id));
    if (!session) return this.#error(404, "not_found");
    if (cancel) {
      this.violations.push(...acpFaults("CancelSessionRequest", await request.json()));
      if (!this.cancel(session)) return this.#error(405, "not_cancelable");
    }
    return this.#send("CheckoutSession", this.#render(session));
  }

  async #create(key: string, body) {
    this.violations.push(...acpFaults("CheckoutSessionCreateRequest", body));
    const codes = body.capabilities.extensions?.includes("discount") ? body.discounts.codes : [];
    const answer = await this.once(key, body, async () => {
      const session = await this.create(body.line_items, codes);
      return session ? this.#render(session) : "unknown item";
    });
    if (!answer) return this.#error(422, "idempotency_conflict");
    if (answer === "unknown item") return this.#error(400, "invalid_item_id");
    return this.#send("CheckoutSession", answer, 201);
  }

  #render(session) {
    const { base, discount, total } = this.amounts(session);
    const { id, order } = session;
    return {
      id,
      status: session.status === "open" ? "not_ready_for_payment" : session.status,
      currency: session.currency.toLowerCase(),
      capabilities: { extensions: [{ name: "discount" }] },
      line_items: session.lines.map(({ id, quantity, price }, index) => ({
        id: `li_${index}`,
        item: { id },
        quantity,
        totals: [entry("subtotal", price * quantity)],
      })),
      discounts: {
        applied: session.applied.map((it) => ({ id: "d", coupon: { id: "c", name: "c" }, ...it })),
        rejected: session.refused.map((code) => ({ code, reason: "discount_code_invalid" })),
      },
      // Discounts are positive, and the subtotal comes after them.
      totals: [
        entry("items_base_amount", base),
        entry("items_discount", discount),
        entry("subtotal", base - discount),
        entry("fulfillment", this.shipping),
        entry("tax", this.tax?.amount ?? 0),
        entry("total", total),
      ],
      fulfillment_options: [],
      messages: [],
      links: [],
      continue_url: `${SHOP_URL}/pay/${encodeURIComponent(id)}`,
      ...(order && { order: { id: order, checkout_session_id: id, permalink_url: SHOP_URL } }),
    };
  }

  orderEvent(id: string, { secret, now }) {
    const data = {
      type: "order",
      id: "order",
      checkout_session_id: id,
      permalink_url: SHOP_URL,
      status: "created",
    };
    this.violations.push(...acpFaults("Order", data));
    const body = JSON.stringify({ type: "order_create", data });
    const t = Math.floor(now / 1000);
    const v1 = createHmac("sha256", secret).update(`${t}.${body}`).digest("hex");
    return { method: "POST", body, headers: { "Merchant-Signature": `t=${t},v1=${v1}` } };
  }
}
