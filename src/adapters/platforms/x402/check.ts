import { errorText } from "../../../lib/errors.js";
import { decodeString, decodeWord, encodeCall } from "../../../lib/evm/abi.js";
import type { Finding } from "../common/platform.js";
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

/** With the wrong decimals, every amount would be out by a power of ten. */
export async function decimalsFault({ rpc, terms: { token } }: Till): Promise<string | undefined> {
  const decimals = Number(decodeWord(await rpc.call(token.address, encodeCall("decimals()"))));
  return decimals === token.decimals
    ? undefined
    : `has ${decimals} decimals, not ${token.decimals}`;
}

async function checkToken(till: Till): Promise<Finding> {
  const fault = await decimalsFault(till);
  if (fault) return { level: "error", message: fault };
  const { token } = till.terms;
  const name = decodeString(await till.rpc.call(token.address, encodeCall("name()")));
  return name === token.name
    ? { level: "ok", message: `is ${name}, with ${token.decimals} decimals` }
    : { level: "warning", message: `calls itself ${JSON.stringify(name)}, not "${token.name}"` };
}
