import { findDefaultAsset } from "@x402/evm";
import fc from "fast-check";
import { encodeAbiParameters, encodeFunctionData, getAddress, parseAbi, toHex } from "viem";
import { expect, it } from "vitest";
import { Address } from "../../src/config/values.js";
import { decodeString, encodeCall } from "../../src/lib/evm/abi.js";
import { tokenUnits, USDC_NETWORKS, usdcOn } from "../../src/protocol/tokens.js";

const address = fc.bigInt(1n, 2n ** 160n - 1n).map((n) => getAddress(toHex(n, { size: 20 })));
const text = fc.string({ unit: "grapheme", maxLength: 80 });

it("encodes calls as viem does", () => {
  const signature = "getSummary(uint256,address[],string,string)";
  const abi = parseAbi([`function ${signature}`]);
  fc.assert(
    fc.property(fc.bigInt(0n, 2n ** 256n - 1n), fc.array(address), text, text, (id, list, a, b) => {
      expect(encodeCall(signature, [id, list.map(BigInt), a, b])).toBe(
        encodeFunctionData({ abi, args: [id, list, a, b] }),
      );
    }),
  );
});

it("decodes the strings that viem encodes, and refuses the answer of no contract", () => {
  fc.assert(
    fc.property(text, (value) => {
      expect(decodeString(encodeAbiParameters([{ type: "string" }], [value]))).toBe(value);
    }),
  );
  expect(() => decodeString("0x")).toThrow("is its address right");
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
