import { decodeString, decodeWord, encodeCall } from "../../evm/abi.js";
import { errorText } from "../../log.js";
import type { Finding } from "../platform.js";
import type { Till } from "./settlement.js";

/** Compares the settings with what the facilitator and the token say of themselves. */
export function checkTill(till: Till): Promise<Finding[]> {
  return Promise.all([
    finding("The x402 facilitator", () => checkFacilitator(till)),
    finding("The x402 token", () => checkToken(till)),
  ]);
}

async function finding(subject: string, check: () => Promise<Finding>): Promise<Finding> {
  const { level, message } = await check().catch(
    (error: unknown): Finding => ({
      level: "error",
      message: `cannot be checked: ${errorText(error)}`,
    }),
  );
  return { level, message: `${subject} ${message}.` };
}

async function checkFacilitator({ facilitator, network }: Till): Promise<Finding> {
  return (await facilitator.supports(network))
    ? { level: "ok", message: `settles exact payments on ${network}` }
    : { level: "error", message: `does not offer version 2's exact scheme on ${network}` };
}

async function checkToken({ rpc, terms: { token } }: Till): Promise<Finding> {
  const read = (getter: string): Promise<string> => rpc.call(token.address, encodeCall(getter));
  const decimals = Number(decodeWord(await read("decimals()")));
  if (decimals !== token.decimals) {
    return { level: "error", message: `has ${decimals} decimals, not ${token.decimals}` };
  }
  const name = decodeString(await read("name()"));
  return name === token.name
    ? { level: "ok", message: `is ${name}, with ${decimals} decimals` }
    : { level: "warning", message: `calls itself ${JSON.stringify(name)}, not "${token.name}"` };
}
