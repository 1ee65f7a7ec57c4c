import type { StoreConfig } from "../config/store.js";
import type { Verify } from "../core/agents/verify.js";
import { ok } from "../protocol/problems.js";
import { addressOf } from "./address.js";
import { readBody } from "./body.js";
import type { ChannelContext } from "./channels/channel.js";

export function identifyWith(verify: Verify, store: StoreConfig): ChannelContext["identify"] {
  const { publicUrlOf } = addressOf(store);
  return async (c) => {
    const body = await readBody(c);
    if (!body.ok) return body;
    const { method, url, headers } = c.req.raw;
    const caller = await verify({ method, url: publicUrlOf(url), headers, body: body.value });
    return caller.ok ? ok({ caller: caller.value, body: body.value }) : caller;
  };
}
