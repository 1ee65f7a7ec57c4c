import { once } from "node:events";
import { createServer } from "node:http";
import { zeroHash } from "viem";
import { type Chain, NETWORK } from "./chain.js";

/** The parts of ERC-8004's two registries that a store reads, and enough to fill them. */
const SOURCE = `
contract Identities {
  string[] uris;
  function register(string calldata uri) external { uris.push(uri); }
  function setAgentURI(uint256 id, string calldata uri) external { uris[id] = uri; }
  function count() external view returns (uint256) { return uris.length; }
  function tokenURI(uint256 id) external view returns (string memory) {
    require(id < uris.length, "no such agent");
    return uris[id];
  }
}

contract Reputations {
  struct Entry { int128 value; uint8 decimals; bytes32 tag1; bytes32 tag2; }
  mapping(uint256 => mapping(address => Entry[])) entries;

  function giveFeedback(uint256 id, int128 value, uint8 decimals, string memory tag1,
      string memory tag2, string memory, string memory, bytes32) external {
    entries[id][msg.sender].push(Entry(value, decimals, keccak256(bytes(tag1)), keccak256(bytes(tag2))));
  }

  function fits(string memory wanted, bytes32 tag) private pure returns (bool) {
    return bytes(wanted).length == 0 || keccak256(bytes(wanted)) == tag;
  }

  function getSummary(uint256 id, address[] memory clients, string memory tag1, string memory tag2)
      external view returns (uint64 count, int128 value, uint8 decimals) {
    require(clients.length > 0, "name some clients");
    for (uint256 c; c < clients.length; c++) {
      Entry[] storage given = entries[id][clients[c]];
      for (uint256 e; e < given.length; e++) {
        if (!fits(tag1, given[e].tag1) || !fits(tag2, given[e].tag2)) continue;
        count++;
        value += given[e].value;
        decimals = given[e].decimals;
      }
    }
    if (count > 0) value /= int128(uint128(count));
  }
}`;

export function dataUri(file: unknown) {
  return `data:application/json;base64,${btoa(JSON.stringify(file))}`;
}

export function registrationFile(...endpoints: string[]) {
  return { name: "An agent", services: endpoints.map((endpoint) => ({ name: "web", endpoint })) };
}

/** An origin on loopback that serves the files put in `files`. */
export async function startSite() {
  const files = new Map<string, unknown>();
  const requests: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    const file = files.get(url);
    response.writeHead(file === undefined ? 404 : 200);
    response.end(typeof file === "string" ? file : JSON.stringify(file));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, files, requests, stop: () => server.close().closeAllConnections() };
}

export async function deployRegistries(chain: Chain) {
  const [identities, reputations] = await chain.deploy(SOURCE, "Identities", "Reputations");
  const reviewers = [await chain.wallet(), await chain.wallet()];
  return {
    identities,
    reviewers,
    settings: {
      network: NETWORK,
      rpc_url: chain.url,
      identity_registry: identities.address,
      reputation_registry: reputations.address,
      reviewers: reviewers.map(({ address }) => address),
    },
    async register(uri: string) {
      const id = Number(await identities.read("count"));
      await identities.write("register", [uri]);
      return id;
    },
    /** What an origin serves at /.well-known/agent-registration.json to claim an id. */
    claim: (agentId: number | string) => ({
      registrations: [{ agentId, agentRegistry: `${NETWORK}:${identities.address}` }],
    }),
    rate: (id: number, value: number, { by = reviewers[0], tag = "starred", decimals = 0 } = {}) =>
      reputations.write("giveFeedback", [id, value, decimals, tag, "", "", "", zeroHash], by),
  };
}

export type Registries = Awaited<ReturnType<typeof deployRegistries>>;
