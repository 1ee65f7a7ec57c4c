import { keccak_256 } from "@noble/hashes/sha3.js";
import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";

// The little of Solidity's ABI that a few read-only calls need, so that no gateway carries viem.

const WORD_DIGITS = 64;

/** A whole number, a string, or a list of whole numbers. An address is a number. */
export type Argument = bigint | string | readonly bigint[];

function word(value: bigint | number): string {
  return value.toString(16).padStart(WORD_DIGITS, "0");
}

/** A value as a log's topics hold it. */
export function topic(value: bigint | string): string {
  return `0x${word(BigInt(value))}`;
}

/** An event's first topic. A function's selector is its first four bytes. */
export function signatureHash(signature: string): string {
  return `0x${bytesToHex(keccak_256(utf8ToBytes(signature)))}`;
}

export function encodeCall(signature: string, args: readonly Argument[] = []): string {
  let head = "";
  let tail = "";
  for (const arg of args) {
    head += word(typeof arg === "bigint" ? arg : (args.length * WORD_DIGITS + tail.length) / 2);
    if (typeof arg !== "bigint") tail += encodeDynamic(arg);
  }
  return signatureHash(signature).slice(0, 10) + head + tail;
}

function encodeDynamic(value: string | readonly bigint[]): string {
  if (typeof value !== "string") return word(value.length) + value.map(word).join("");
  const digits = bytesToHex(utf8ToBytes(value));
  const padded = Math.ceil(digits.length / WORD_DIGITS) * WORD_DIGITS;
  return word(digits.length / 2) + digits.padEnd(padded, "0");
}

function bytesAt(data: string, offset: number, length: number): string {
  const digits = data.slice(2 + offset * 2, 2 + (offset + length) * 2);
  if (digits.length !== length * 2) {
    throw new Error("the contract's answer is too short: is its address right for this network?");
  }
  return digits;
}

/** The word at this index of a call's answer, unsigned. */
export function decodeWord(data: string, index = 0): bigint {
  return BigInt(`0x${bytesAt(data, index * 32, 32)}`);
}

/** The answer of a function that returns one string. */
export function decodeString(data: string): string {
  const length = Number(decodeWord(data, 1));
  return new TextDecoder().decode(hexToBytes(bytesAt(data, 64, length)));
}
