import { once } from "node:events";
import { serve } from "@hono/node-server";
import { x402Facilitator } from "@x402/core/facilitator";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme as ExactClient } from "@x402/evm/exact/client";
import { ExactEvmScheme as ExactFacilitator } from "@x402/evm/exact/facilitator";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { createWalletClient, http, parseSignature, publicActions } from "viem";
import { foundry } from "viem/chains";
import { onTestFinished } from "vitest";
import { x402Platform } from "../../src/x402.js";
import { type Chain, NETWORK, startChain } from "./chain.js";
import { read, type StoreOptions, testStore } from "./gateway.js";

const TOKEN = `
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC3009} from "@openzeppelin/contracts/token/ERC20/extensions/draft-ERC3009.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";

contract TestDollar is ERC3009 {
  constructor() ERC20("Test Dollar", "TUSD") EIP712("Test Dollar", "1") {}
  function decimals() public pure override returns (uint8) { return 6; }
  function version() external pure returns (string memory) { return "1"; }
  function mint(address to, uint256 amount) external { _mint(to, amount); }
  function batch(bytes[] calldata calls) external {
    for (uint256 i; i < calls.length; i++) {
      (bool done, ) = address(this).call(calls[i]);
      require(done);
    }
  }
}`;

export const DOLLAR = 1_000_000n;

const AUTHORIZATION = [
  { name: "from", type: "address" },
  { name: "to", type: "address" },
  { name: "value", type: "uint256" },
  { name: "validAfter", type: "uint256" },
  { name: "validBefore", type: "uint256" },
  { name: "nonce", type: "bytes32" },
];

/** The official facilitator behind HTTP. A test can stand in the way of a call through `hooks`. */
async function startFacilitator(chain: Chain) {
  const account = await chain.wallet();
  const client = createWalletClient({
    account,
    chain: foundry,
    transport: http(chain.url),
    pollingInterval: 20,
  }).extend(publicActions);
  const signer = toFacilitatorEvmSigner({ ...client, address: account.address });
  const official = new x402Facilitator().register(NETWORK, new ExactFacilitator(signer));
  const hooks: Record<string, (proceed: () => Promise<unknown>, request: Request) => unknown> = {};

  async function answer(request: Request) {
    const call = new URL(request.url).pathname.slice(1);
    if (call === "supported") return Response.json(official.getSupported());
    const { paymentPayload, paymentRequirements } = await request.json();
    const proceed = () => official[call](paymentPayload, paymentRequirements);
    const result = await (hooks[call] ? hooks[call](proceed, request) : proceed());
    return result instanceof Response ? result : Response.json(result);
  }

  const server = serve({
    fetch: answer,
    port: 0,
    hostname: "127.0.0.1",
    overrideGlobalObjects: false,
  });
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, hooks, stop: () => server.close().closeAllConnections() };
}

/** A chain with a test dollar on it, and a facilitator. */
export async function startPayments() {
  const chain = await startChain();
  const [token] = await chain.deploy(TOKEN, "TestDollar");
  const facilitator = await startFacilitator(chain);
  const domain = { name: "Test Dollar", version: "1" };

  /** An entry for `checkout`, with a payee of its own. */
  async function settings(overrides = {}) {
    return {
      platform: "x402",
      network: NETWORK,
      pay_to: (await chain.wallet()).address,
      facilitator_url: facilitator.url,
      rpc_url: chain.url,
      goods: "all",
      no_tax_due: true,
      token: { address: token.address, ...domain, decimals: 6, currency: "USD" },
      ...overrides,
    };
  }

  async function payer(dollars = 10_000n) {
    const account = await chain.wallet();
    await token.write("mint", [account.address, dollars * DOLLAR]);
    const client = x402Client.fromConfig({
      schemes: [{ network: NETWORK, client: new ExactClient(account) }],
      spendControls: {
        allowedAssets: [
          { network: NETWORK, asset: token.address, maxAmountPerPayment: "9".repeat(12) },
        ],
      },
    });

    /** Signs by hand, so that a test can change any field. */
    async function sign(accepted, changes = {}) {
      const authorization = {
        from: account.address,
        to: accepted.payTo,
        value: accepted.amount,
        validAfter: "0",
        validBefore: String(Math.floor(Date.now() / 1000) + accepted.maxTimeoutSeconds),
        nonce: `0x${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("hex")}`,
        ...changes,
      };
      const signature = await account.signTypedData({
        domain: { ...domain, chainId: foundry.id, verifyingContract: token.address },
        types: { TransferWithAuthorization: AUTHORIZATION },
        primaryType: "TransferWithAuthorization",
        message: authorization,
      });
      return { x402Version: 2, accepted, payload: { authorization, signature } };
    }

    return {
      account,
      address: account.address.toLowerCase(),
      sign,
      /** `fetch`, paying through the official client. */
      paying: (fetch) => wrapFetchWithPayment(fetch, client),
      env: {
        AGENT_OFFERS_WALLET_KEY: account.key,
        AGENT_OFFERS_WALLET_TOKEN: `${NETWORK},${token.address},6,USD`,
      },
    };
  }

  /** A real gateway that takes x402, and the first offer that it has accepted. */
  async function shop(x402 = {}, options: StoreOptions = {}) {
    const entry = await settings(x402);
    const store = await testStore({
      ...options,
      platforms: { x402: x402Platform },
      settings: { checkout: [entry], ...options.settings },
    });
    onTestFinished(() => {
      for (const call of Object.keys(facilitator.hooks)) delete facilitator.hooks[call];
    });

    async function deal(message?: object) {
      const offer = await store.offer(message);
      const { body: handoff } = await store.accept(offer);
      const { url } = handoff.handoff;
      const send = async (payment?: object | string) => {
        const header = typeof payment === "object" ? btoa(JSON.stringify(payment)) : payment;
        return read(
          await store.fetch(url, { headers: header ? { "PAYMENT-SIGNATURE": header } : {} }),
        );
      };
      const [terms] = (await send()).body.accepts;
      const status = async () => (await store.get(offer)).body.status;
      return { offer, handoff, url, terms, amount: BigInt(terms.amount), send, status };
    }

    return { store, entry, deal, takings: () => balanceOf(entry.pay_to), ...(await deal()) };
  }

  async function stop() {
    facilitator.stop();
    await chain.stop();
  }

  const balanceOf = (address: string) => token.read("balanceOf", address);
  return { chain, token, facilitator, settings, shop, payer, balanceOf, stop };
}

export type PaymentsRig = Awaited<ReturnType<typeof startPayments>>;

/** The arguments of `transferWithAuthorization`, for a payer who goes to the chain directly. */
export function transferArguments({ payload: { authorization, signature } }) {
  const { v, r, s } = parseSignature(signature);
  return [...AUTHORIZATION.map(({ name }) => authorization[name]), Number(v), r, s];
}
