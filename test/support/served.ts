import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSigner } from "../../src/protocol/signatures/sign.js";
import { AGENT, type Json, read, scratch, TOKEN, testConfig } from "./gateway.js";
import { CLI, startNode } from "./process.js";

const PUBLIC_URL = "https://shop.example";
const sign = await createSigner({ key: AGENT.key, agent: AGENT.url });

/** A folder with a configuration and a catalog, for `agent-offers serve`. */
export function shopFolder({ url = PUBLIC_URL, settings = {}, moreProducts = 0 } = {}) {
  const folder = scratch();
  const more = Array.from({ length: moreProducts }, (_, n) => `P${n},Part ${n},9.00,4.00,\n`);
  writeFileSync(
    join(folder, "products.csv"),
    `sku,title,price,cost,floor\nV15,Cordless vacuum,649.00,400.00,561.37\n${more.join("")}`,
  );
  const config = testConfig(url, {
    catalog: "products.csv",
    identity: { rate_limit: "1000000/min" },
    ...settings,
  });
  writeFileSync(join(folder, "agent-offers.yaml"), JSON.stringify(config));
  return folder;
}

/** An agent's message, which can be sent again, to any instance. */
export interface Message {
  readonly path: string;
  readonly body: string;
}

export function offerRequest(): Message {
  const body = JSON.stringify({ id: randomUUID(), items: [{ sku: "V15", quantity: 1 }] });
  return { path: "/agent-offers/offers", body };
}

export function messageOn(offer: Json, verb: string, fields?: object): Message {
  const body = JSON.stringify({ id: randomUUID(), ...fields });
  return { path: `/agent-offers/offers/${offer.offer_id}/${verb}`, body };
}

export function headersFor({ path, body }: Message) {
  return sign({ method: "POST", url: PUBLIC_URL + path, body });
}

interface Serving {
  env?: Record<string, string>;
  args?: string[];
}

/** The real command in a process of its own, as if behind a proxy at the shop's URL. */
export async function serve(folder: string, { env, args = [] }: Serving = {}) {
  const child = await startNode([CLI, "serve", "--port", "0", ...args], /listening on (\S+)\n/, {
    cwd: folder,
    env: { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN, DATABASE_URL: "", ...env },
  });
  const url = child.match[1] as string;

  async function merchant(path: string, body?: object, method = "POST") {
    const init = { method, headers: { authorization: `Bearer ${TOKEN}` } };
    const target = `${url}/agent-offers/merchant${path}`;
    return read(await fetch(target, { ...init, body: JSON.stringify(body) }));
  }

  return {
    ...child,
    url,
    merchant,
    get: async (path: string) => read(await fetch(url + path)),
    async send(message: Message) {
      const init = { method: "POST", headers: await headersFor(message), body: message.body };
      return read(await fetch(url + message.path, init));
    },
    hold: (code: string, order_id: string) =>
      merchant("/redemptions", {
        code,
        order_id,
        currency: "USD",
        lines: [{ sku: "V15", quantity: 1, unit_price: "649.00" }],
      }),
  };
}

export type Served = Awaited<ReturnType<typeof serve>>;
