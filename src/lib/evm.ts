// Reads an EVM chain through a JSON-RPC node, for x402 and ERC-8004. `ox` does the encoding.

import * as AbiFunction from "ox/AbiFunction";
import type { Hex } from "ox/Hex";
import * as RpcResponse from "ox/RpcResponse";
import * as RpcTransport from "ox/RpcTransport";
import { z } from "zod";
import { errorText } from "./errors.js";
import { readJson } from "./json.js";
import { SECOND } from "./time.js";

const TIMEOUT_MS = 5 * SECOND;
const MAX_ANSWER_BYTES = 1024 * 1024;

// `ox` types a node's answers without checking them, and payments are judged by these.
const Data = z
  .string()
  .regex(/^0x[\da-f]*$/i)
  .toLowerCase();
const Quantity = Data.min(3).transform(Number);
const Block = z.object({ number: Quantity, timestamp: Quantity });
const EventLog = z.object({
  address: Data,
  topics: z.array(Data),
  data: Data,
  logIndex: Quantity,
  blockNumber: Quantity,
  transactionHash: Data,
});
export type EventLog = z.output<typeof EventLog>;
const Receipt = z.object({ status: Quantity, logs: z.array(EventLog) });

/** The contract refused the call. The node itself is working. */
export class Reverted extends Error {}

/** Every method throws if the node cannot be reached, or serves another network. */
export interface Chain {
  /** Calls a contract's view function. */
  read<const F extends AbiFunction.AbiFunction>(
    address: string,
    abi: F,
    ...args: AbiFunction.encodeData.Args<F>
  ): Promise<AbiFunction.decodeResult.ReturnType<F>>;
  /** Its timestamp is in seconds. */
  block(number: number | "latest"): Promise<z.output<typeof Block>>;
  logs(address: string, topics: readonly unknown[], from: number, to: number): Promise<EventLog[]>;
  receipt(transaction: string): Promise<z.output<typeof Receipt> | null>;
}

export function connectChain(options: {
  url: string;
  network: string;
  fetch: typeof globalThis.fetch;
}): Chain {
  const { url, network, fetch } = options;
  const transport = RpcTransport.fromHttp(url, {
    timeout: TIMEOUT_MS,
    // `ox` would read a body of any size.
    fetchFn: async (...args) =>
      Response.json(await readJson(await fetch(...args), MAX_ANSWER_BYTES)),
  });
  let isNetworkChecked = false;

  async function send<T>(method: string, params: unknown[], schema: z.ZodType<T>): Promise<T> {
    const result = await transport.request({ method, params }).catch((error: unknown) => {
      // Providers put their API key in the URL.
      const message = errorText(error).replaceAll(url, "the node");
      const reverted = error instanceof RpcResponse.BaseError && /revert/i.test(message);
      throw new (reverted ? Reverted : Error)(`${method}: ${message.slice(0, 200)}`);
    });
    const parsed = schema.safeParse(result);
    if (!parsed.success) throw new Error(`${method}: the node's answer cannot be read`);
    return parsed.data;
  }

  async function request<T>(method: string, params: unknown[], schema: z.ZodType<T>): Promise<T> {
    if (!isNetworkChecked) {
      const served = `eip155:${await send("eth_chainId", [], Quantity)}`;
      if (served !== network) throw new Error(`the node serves ${served}, not ${network}`);
      isNetworkChecked = true;
    }
    return send(method, params, schema);
  }

  return {
    async read(to, abi, ...args) {
      const data = AbiFunction.encodeData(abi, ...args);
      const result = await request("eth_call", [{ to, data }, "latest"], Data);
      try {
        return AbiFunction.decodeResult(abi, result as Hex);
      } catch (cause) {
        const hint = "is its address right for this network?";
        throw new Error(`the contract's answer cannot be decoded: ${hint}`, { cause });
      }
    },
    block: (number) => request("eth_getBlockByNumber", [blockTag(number), false], Block),
    logs(address, topics, from, to) {
      const filter = { address, topics, fromBlock: blockTag(from), toBlock: blockTag(to) };
      return request("eth_getLogs", [filter], z.array(EventLog));
    },
    receipt: (hash) => request("eth_getTransactionReceipt", [hash], Receipt.nullable()),
  };
}

function blockTag(block: number | "latest"): string {
  return block === "latest" ? block : `0x${block.toString(16)}`;
}
