import { findDefaultAsset } from "@x402/evm";
import fc from "fast-check";
import * as AbiFunction from "ox/AbiFunction";
import { encodeAbiParameters, encodeFunctionData, getAddress, parseAbi, toHex } from "viem";
import { expect, it } from "vitest";
import { Address } from "../../src/config/values.js";
import { connectChain, Reverted } from "../../src/lib/evm.js";
import { tokenUnits, USDC_NETWORKS, usdcOn } from "../../src/protocol/tokens.js";

const address = fc.bigInt(1n, 2n ** 160n - 1n).map((n) => getAddress(toHex(n, { size: 20 })));
const text = fc.string({ unit: "grapheme", maxLength: 80 });

const URL_WITH_KEY = "https://node.test/key-never-shown";
const CONTRACT = `0x${"1".repeat(40)}`;
const NAME = AbiFunction.from("function name() view returns (string)");

/** A chain whose node gives this answer to everything but the question of its network. */
function chainThat(answer: (params) => object | Response) {
  async function fetch(_, init) {
    const { id, method, params } = JSON.parse(init.body);
    const given = method === "eth_chainId" ? { result: "0x1" } : answer(params);
    return given instanceof Response ? given : Response.json({ jsonrpc: "2.0", id, ...given });
  }
  return connectChain({ url: URL_WITH_KEY, network: "eip155:1", fetch });
}

it("encodes calls as viem does", async () => {
  const signature = "function getSummary(uint256,address[],string,string) view returns (bool)";
  const abi = parseAbi([signature]);
  const id = fc.bigInt(0n, 2n ** 256n - 1n);
  await fc.assert(
    fc.asyncProperty(id, fc.array(address), text, text, async (...args) => {
      let sent: string;
      const chain = chainThat(([{ data }]) => {
        sent = data;
        return { result: toHex(1, { size: 32 }) };
      });
      await chain.read(CONTRACT, AbiFunction.from(signature), args);
      expect(sent).toBe(encodeFunctionData({ abi, args: args }));
    }),
  );
});

it("decodes the strings that viem encodes, and refuses the answer of no contract", async () => {
  const read = (result) => chainThat(() => ({ result })).read(CONTRACT, NAME);
  await fc.assert(
    fc.asyncProperty(text, async (value) => {
      expect(await read(encodeAbiParameters([{ type: "string" }], [value]))).toBe(value);
    }),
  );
  await expect(read("0x")).rejects.toThrow("is its address right");
});

it.each([3, -32000, -32603])("tells a revert with code %i from a node's failure", async (code) => {
  const read = (message) => chainThat(() => ({ error: { code, message } })).read(CONTRACT, NAME);
  await expect(read("execution reverted")).rejects.toBeInstanceOf(Reverted);
  await expect(read("over quota")).rejects.not.toBeInstanceOf(Reverted);
});

it.each([
  [() => new Response(URL_WITH_KEY, { status: 502 }), "the answer has status 502"],
  [() => ({ result: "0".repeat(2 ** 20) }), "the answer is larger than 1048576 bytes"],
  [() => ({ result: { number: "seven" } }), "the node's answer cannot be read"],
  [() => ({ error: { code: 1, message: `no plan for ${URL_WITH_KEY}` } }), "no plan for the node"],
])("refuses a node's bad answer without quoting its URL (%#)", async (answer, cause) => {
  const error = await chainThat(answer)
    .block("latest")
    .catch((error) => error);
  expect(error.message).toBe(`eth_getBlockByNumber: ${cause}`);
});

it("takes a checksummed address, and refuses a mistyped or zero one", () => {
  fc.assert(fc.property(address, (each) => Address.parse(each) === each.toLowerCase()));
  expect(Address.safeParse("0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02914").success).toBe(false);
  expect(Address.safeParse(`0x${"0".repeat(40)}`).success).toBe(false);
});

it.each(USDC_NETWORKS)("agrees with the official package about USDC on %s", (network) => {
  const { address, name, version, decimals } = usdcOn(network);
  expect(findDefaultAsset(address, network)).toMatchObject({
    name,
    version,
    decimals,
    symbol: "USDC",
  });
});

it("turns minor units into token units exactly", () => {
  expect(tokenUnits(58_501, { decimals: 6, currency: "USD" })).toBe("585010000");
  expect(tokenUnits(1200, { decimals: 18, currency: "JPY" })).toBe("1200000000000000000000");
  expect(tokenUnits(2 ** 53 - 1, { decimals: 6, currency: "KWD" })).toBe("9007199254740991000");
});
