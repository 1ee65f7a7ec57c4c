import { z } from "zod";
import { errorText } from "../errors.js";
import { readJson } from "../json.js";
import { SECOND } from "../time.js";

const TIMEOUT = 5 * SECOND;
const MAX_ANSWER_BYTES = 1024 * 1024;

const Hex = z
  .string()
  .regex(/^0x[\da-f]*$/i)
  .toLowerCase();
const Quantity = Hex.min(3).transform(Number);
const Block = z.object({ number: Quantity, timestamp: Quantity });
const EventLog = z.object({
  address: Hex,
  topics: z.array(Hex),
  data: Hex,
  logIndex: Quantity,
  blockNumber: Quantity,
  transactionHash: Hex,
});
const Receipt = z.object({ status: Quantity, logs: z.array(EventLog) });
const Answer = z.object({
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).nullish(),
});

export type EventLog = z.output<typeof EventLog>;

/** The contract refused the call. The node itself is well. */
export class Reverted extends Error {}

/** Reads one chain. Every method throws if the node is away, or serves another network. */
export interface Rpc {
  call(to: string, data: string): Promise<string>;
  /** Its timestamp is in seconds. */
  block(number: number | "latest"): Promise<z.output<typeof Block>>;
  logs(address: string, topics: string[], from: number, to: number): Promise<EventLog[]>;
  receipt(transaction: string): Promise<z.output<typeof Receipt> | null>;
}

export function createRpc(options: {
  url: string;
  network: string;
  fetch: typeof globalThis.fetch;
}): Rpc {
  const { url, network, fetch } = options;
  let networkChecked = false;

  async function send<T>(method: string, params: unknown[], schema: z.ZodType<T>): Promise<T> {
    const { result, error } = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal: AbortSignal.timeout(TIMEOUT),
    })
      .then(async (response) => Answer.parse(await readJson(response, MAX_ANSWER_BYTES)))
      .catch((cause: unknown) => {
        // Providers put their key in the URL.
        throw new Error(`${method}: ${errorText(cause).replaceAll(url, "the node")}`);
      });
    if (error) {
      const Fault = /revert/i.test(error.message) ? Reverted : Error;
      throw new Fault(`${method}: ${error.message.slice(0, 200)}`);
    }
    const parsed = schema.safeParse(result);
    if (!parsed.success) throw new Error(`${method}: the node's answer cannot be read`);
    return parsed.data;
  }

  async function ask<T>(method: string, params: unknown[], schema: z.ZodType<T>): Promise<T> {
    if (!networkChecked) {
      const served = `eip155:${await send("eth_chainId", [], Quantity)}`;
      if (served !== network) throw new Error(`the node serves ${served}, not ${network}`);
      networkChecked = true;
    }
    return send(method, params, schema);
  }

  const tag = (block: number | "latest"): string =>
    block === "latest" ? block : `0x${block.toString(16)}`;

  return {
    call: (to, data) => ask("eth_call", [{ to, data }, "latest"], Hex),
    block: (number) => ask("eth_getBlockByNumber", [tag(number), false], Block),
    logs: (address, topics, from, to) =>
      ask(
        "eth_getLogs",
        [{ address, topics, fromBlock: tag(from), toBlock: tag(to) }],
        z.array(EventLog),
      ),
    receipt: (transaction) => ask("eth_getTransactionReceipt", [transaction], Receipt.nullable()),
  };
}
