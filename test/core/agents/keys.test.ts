import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { calculateJwkThumbprint } from "jose";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { command } from "../../../src/cli/keygen.js";
import { IdentitySection } from "../../../src/config/identity.js";
import { createVerifier } from "../../../src/core/agents/verify-signature.js";
import { SetupError } from "../../../src/lib/errors.js";
import { directoryOf, keyFault } from "../../../src/protocol/signatures/keys.js";
import { createSigner } from "../../../src/protocol/signatures/sign.js";
import { readKeyFile } from "../../../src/runtime/node/key-file.js";
import {
  AGENT,
  BODY,
  expectCaller,
  KEY,
  makeKey,
  NOW,
  OFFERS,
  post,
  verifier,
} from "../../support/signatures.js";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "agent-key-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describe("keyFault", () => {
  const rsa = (first, length, e = "AQAB") => ({
    kty: "RSA",
    e,
    n: Buffer.alloc(length, 255).fill(first, 0, 1).toString("base64url"),
  });

  it.each([
    [KEY.privateKey, 'private part "d"'],
    [{ kty: "oct", k: "AAAA" }, "kty"],
    [{ ...KEY.publicKey, crv: "X25519" }, "crv Ed25519"],
    [{ ...KEY.publicKey, kty: "EC", crv: "P-384" }, "crv P-256"],
    [{ ...KEY.publicKey, kty: "EC", crv: "P-256" }, '"y"'],
    [{ ...KEY.publicKey, x: "AAAA" }, "32 bytes"],
    [{ ...KEY.publicKey, x: "a+b/" }, "base64url"],
    [{ ...KEY.publicKey, use: "enc" }, "use"],
    [{ ...KEY.publicKey, exp: "2027-01-01" }, "Unix seconds"],
    [rsa(127, 256), "not 2047"],
    [rsa(0, 256), "not 2040"],
    [rsa(1, 513), "not 4097"],
    [rsa(128, 256, "AQ"), "exponent"],
    [rsa(128, 256, "AQAAAAAB"), "exponent"],
  ])("finds fault %#", (jwk, fault) => {
    expect(keyFault(jwk)).toContain(fault);
  });

  it("admits RSA from 2048 to 4096 bits", () => {
    expect([rsa(128, 256), rsa(255, 512)].map(keyFault)).toEqual([undefined, undefined]);
  });

  it("stops a verifier from starting", () => {
    const agents = [{ url: AGENT, keys: [KEY.publicKey, KEY.privateKey] }];
    const start = () => createVerifier({ identity: { ...IdentitySection.parse({}), agents } });
    expect(start).toThrow(SetupError);
    expect(start).toThrow(`key 2 of ${AGENT} holds the private part`);
  });
});

describe("keygen", () => {
  const DIRECTORY = "http-message-signatures-directory";
  async function keygen(folder) {
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    await command().parseAsync(["--out", folder], { from: "user" });
    return log.mock.calls.join("\n");
  }

  it("writes a private key and a directory that work together", async () => {
    const folder = join(scratch(), "new");
    const said = await keygen(folder);
    const key = await readKeyFile(join(folder, "agent-key.json"));
    const directory = readFileSync(join(folder, DIRECTORY), "utf8");
    expect(statSync(join(folder, "agent-key.json")).mode & 0o777).toBe(0o600);
    expect(JSON.parse(directory).keys[0].kid).toBe(await calculateJwkThumbprint(key));
    expect(said + directory).not.toContain(key.d);
    expect(said).toContain(`/.well-known/${DIRECTORY}`);
    expect(said).toContain(`application/${DIRECTORY}+json`);

    const signer = await createSigner({ key, agent: AGENT, now: () => NOW });
    const verify = verifier({ agents: [] }, { fetchPublic: async () => new Response(directory) });
    expectCaller(
      await verify(post(await signer({ method: "POST", url: OFFERS, body: BODY }))),
      "bound",
    );
  });

  it.each(["agent-key.json", DIRECTORY])("changes nothing if %s exists", async (name) => {
    const folder = scratch();
    writeFileSync(join(folder, name), "mine");
    await expect(keygen(folder)).rejects.toThrow("exists already");
    expect(readdirSync(folder)).toEqual([name]);
    expect(readFileSync(join(folder, name), "utf8")).toBe("mine");
  });

  it("never publishes a private part", async () => {
    const { privateKey } = await makeKey("rsa");
    expect(Object.keys(directoryOf([privateKey]).keys[0])).toEqual(["kty", "n", "e", "kid", "use"]);
  });
});

describe("readKeyFile", () => {
  const text = JSON.stringify(KEY.privateKey);
  function read(content) {
    const path = join(scratch(), "key.json");
    if (content !== undefined) writeFileSync(path, content);
    return readKeyFile(path);
  }

  it.each(["utf8", "utf16le"] as const)("reads %s with a byte-order mark", async (encoding) => {
    expect(await read(Buffer.from(`\uFEFF${text}\r\n`, encoding))).toEqual(KEY.privateKey);
  });

  it.each([
    ["no such key file", undefined],
    ["not a JSON Web Key", text.slice(0, -1)],
    ["not a JSON Web Key", "-----BEGIN PRIVATE KEY-----"],
    ["key directory", JSON.stringify({ keys: [KEY.publicKey] })],
    ["is public", JSON.stringify(KEY.publicKey)],
    ["damaged", JSON.stringify({ ...KEY.privateKey, d: "AAAA" })],
    ["kty", "{}"],
    ["too large", text.padEnd(70_000)],
  ])("says: %s", async (cause, content) => {
    const error = await read(content).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain(cause);
    expect(error.message).not.toContain(KEY.privateKey.d);
  });
});
