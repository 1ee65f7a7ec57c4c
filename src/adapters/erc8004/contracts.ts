// ERC-8004's two registries on the chain: who an agent is, and how reviewers rate it.

import * as AbiFunction from "ox/AbiFunction";
import type { Address } from "ox/Address";
import type { Erc8004Config } from "../../config/identity.js";
import { connectChain, Reverted } from "../../lib/evm.js";

const TOKEN_URI = AbiFunction.from("function tokenURI(uint256 id) view returns (string)");
const GET_SUMMARY = AbiFunction.from(
  "function getSummary(uint256 id, address[] reviewers, string tag1, string tag2) view returns (uint64, int128, uint8)",
);

export interface Contracts {
  /** Where the agent's registration file is. Undefined if nobody has this id. */
  registrationUri(id: bigint): Promise<string | undefined>;
  /** From 0 to 1. Undefined if none of the configured reviewers has rated the agent. */
  rating(id: bigint): Promise<number | undefined>;
}

export function connectContracts(
  settings: Erc8004Config,
  fetch: typeof globalThis.fetch,
): Contracts {
  const chain = connectChain({ url: settings.rpc_url, network: settings.network, fetch });
  const reviewers = [...new Set(settings.reviewers)] as Address[];
  return {
    registrationUri: (id) =>
      chain.read(settings.identity_registry, TOKEN_URI, [id]).catch((error: unknown) => {
        if (error instanceof Reverted) return undefined;
        throw error;
      }),
    async rating(id) {
      const args = [id, reviewers, settings.tag, ""] as const;
      const [count, value, decimals] = await chain.read(
        settings.reputation_registry,
        GET_SUMMARY,
        args,
      );
      if (count === 0n) return undefined;
      return Math.min(1, Math.max(0, Number(value) / (settings.best * 10 ** decimals)));
    },
  };
}
