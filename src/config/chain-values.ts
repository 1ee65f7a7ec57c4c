import { keccak_256 } from "@noble/hashes/sha3.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { scalar } from "./values.js";

/** EIP-55: the case of an address's letters is a checksum. One in a single case carries none. */
function checksumHolds(digits: string): boolean {
  const lower = digits.toLowerCase();
  if (digits === lower || digits === digits.toUpperCase()) return true;
  const hash = bytesToHex(keccak_256(utf8ToBytes(lower)));
  const spell = (digit: string, at: number): string =>
    hash.charAt(at) >= "8" ? digit.toUpperCase() : digit;
  return digits === lower.replace(/[a-f]/g, spell);
}

/** In lower case, so that addresses compare as text. */
export const Address = scalar(
  "an address: 0x and 40 hex digits, not all zero, with a checksum that holds",
  (value) =>
    /^0x(?!0{40})[\da-fA-F]{40}$/.test(value) && checksumHolds(value.slice(2))
      ? value.toLowerCase()
      : undefined,
);

export const Network = scalar("an EVM network such as eip155:8453 (Base)", (value) =>
  /^eip155:[1-9]\d{0,14}$/.test(value) ? (value as `eip155:${string}`) : undefined,
);
