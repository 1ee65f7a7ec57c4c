import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { createTestClient, http, publicActions, toHex, walletActions } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";
import { needs } from "./needs.js";

const require = createRequire(import.meta.url);

export const NETWORK = "eip155:31337";

function findAnvil() {
  const arch = process.arch === "x64" ? "amd64" : process.arch;
  const file = process.platform === "win32" ? "anvil.exe" : "anvil";
  try {
    return require.resolve(`@foundry-rs/anvil-${process.platform}-${arch}/bin/${file}`);
  } catch {
    return undefined;
  }
}

export const anvil = needs("anvil (the optional part of @foundry-rs/anvil)", findAnvil());

function compile(source: string) {
  const input = {
    language: "Solidity",
    sources: { "main.sol": { content: `pragma solidity ^0.8.28;\n${source}` } },
    settings: {
      evmVersion: "cancun",
      outputSelection: { "main.sol": { "*": ["abi", "evm.bytecode.object"] } },
    },
  };
  const read = (path: string) => ({ contents: readFileSync(require.resolve(path), "utf8") });
  const output = JSON.parse(require("solc").compile(JSON.stringify(input), { import: read }));
  const error = output.errors?.find(({ severity }) => severity === "error");
  if (error) throw new Error(error.formattedMessage);
  return output.contracts["main.sol"];
}

/** A real chain on loopback, which mines each transaction at once. */
export async function startChain() {
  const child = spawn(anvil as string, ["--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  const url = await new Promise<string>((resolve, reject) => {
    child.once("error", reject).once("exit", () => reject(new Error("anvil did not start")));
    createInterface(child.stdout).on("line", (line) => {
      if (line.startsWith("Listening on ")) resolve(`http://${line.slice(13)}`);
    });
  });
  const client = createTestClient({
    mode: "anvil",
    chain: foundry,
    transport: http(url),
    pollingInterval: 20,
    cacheTime: 0,
  })
    .extend(publicActions)
    .extend(walletActions);

  let wallets = 0;
  /** A new wallet, with ether for gas. */
  async function wallet() {
    const key = toHex(0xa000 + ++wallets, { size: 32 });
    const account = privateKeyToAccount(key);
    await client.setBalance({ address: account.address, value: 10n ** 20n });
    return { ...account, key };
  }
  const deployer = await wallet();

  /** Deploys the named contracts of one Solidity source. */
  async function deploy(source: string, ...names: string[]) {
    const compiled = compile(source);
    const contracts = [];
    for (const name of names) {
      const { abi, evm } = compiled[name];
      const bytecode = `0x${evm.bytecode.object}` as const;
      const hash = await client.deployContract({ account: deployer, abi, bytecode });
      const { contractAddress: address } = await client.waitForTransactionReceipt({ hash });
      contracts.push({
        address,
        abi,
        read: (functionName: string, ...args: unknown[]) =>
          client.readContract({ address, abi, functionName, args }),
        async write(functionName: string, args: unknown[], account = deployer) {
          const hash = await client.writeContract({ account, address, abi, functionName, args });
          return client.waitForTransactionReceipt({ hash });
        },
      });
    }
    return contracts;
  }

  async function stop() {
    child.kill();
    await once(child, "exit");
  }

  return { url, client, wallet, deploy, stop };
}

export type Chain = Awaited<ReturnType<typeof startChain>>;
