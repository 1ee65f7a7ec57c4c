import type { Config } from "./schema.js";

export interface Fault {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

/** Settings that are each valid, but not together. */
export function* conflicts({ store, policy, identity }: Config): Generator<Fault> {
  if (store.prices_include_tax && store.tax_rate === undefined && policy.min_margin !== undefined) {
    yield {
      path: ["policy", "min_margin"],
      message:
        "needs store.tax_rate, because prices include tax and a margin is earned on the net price",
    };
  }
  const seen = new Set<string>();
  for (const [index, { url }] of identity.agents.entries()) {
    const path = ["identity", "agents", index, "url"];
    if (seen.has(url)) yield { path, message: "lists an agent for the second time" };
    seen.add(url);
  }
}
