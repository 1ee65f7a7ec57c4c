import type { IdentityConfig } from "../../config/identity.js";
import { type Caller, isStrong } from "../../core/agents/caller.js";
import type { Verify } from "../../core/agents/verify.js";
import type { Operations } from "../../core/negotiation/operations.js";
import type { Result } from "../../protocol/problems.js";
import { namedAgents } from "../../protocol/signatures/headers.js";
import { Line } from "./line.js";
import type { Stage } from "./stage.js";

const ANONYMOUS = "";

/**
 * Work is counted only once its body has arrived, so slow senders take no place. A request that
 * names any stranger counts as the stranger's, so no slow directory holds up a listed agent's line.
 */
export function boundedVerify(stage: Stage, verify: Verify, { agents }: IdentityConfig): Verify {
  const lines = new Map(agents.map(({ url }) => [url, new Line(stage)]));
  return (request) => {
    const named = namedAgents(request.headers.get("signature-agent") ?? "");
    const stranger = named.find((agent) => !lines.has(agent));
    if (stranger) return stage.run(new URL(stranger).hostname, false, () => verify(request));
    return lines.get(named[0] ?? ANONYMOUS)?.run(() => verify(request)) ?? verify(request);
  };
}

/** Every channel leads here. The merchant's routes do not, so they are never shed. */
export function boundedOperations(
  stage: Stage,
  operations: Operations,
  { agents }: IdentityConfig,
): Operations {
  const listed = new Set(agents.map(({ url }) => url));

  function forCaller<Rest extends unknown[], T>(
    operation: (caller: Caller, ...rest: Rest) => Promise<Result<T>>,
  ): typeof operation {
    return (caller, ...rest) => {
      const who = isStrong(caller) ? caller.agent : ANONYMOUS;
      return stage.run(who, listed.has(who), () => operation(caller, ...rest));
    };
  }

  return {
    ...operations,
    listProducts: (search) => stage.run(ANONYMOUS, false, () => operations.listProducts(search)),
    requestOffer: forCaller(operations.requestOffer),
    getOffer: forCaller(operations.getOffer),
    history: forCaller(operations.history),
    counterOffer: forCaller(operations.counterOffer),
    accept: forCaller(operations.accept),
    reject: forCaller(operations.reject),
    expire: forCaller(operations.expire),
  };
}
