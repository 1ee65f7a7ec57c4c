// A throw-away agent for the examples. A real one makes its key with `agent-offers keygen` and
// hosts the directory on its own domain; this one serves it on loopback.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

export async function localAgent() {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const directory = createServer((_, response) => {
    response.writeHead(200, {
      "content-type": "application/http-message-signatures-directory+json",
      connection: "close",
    });
    response.end(JSON.stringify({ keys: [publicKey.export({ format: "jwk" })] }));
  });
  await once(directory.listen(0, "127.0.0.1").unref(), "listening");
  return {
    key: privateKey.export({ format: "jwk" }),
    agent: `http://127.0.0.1:${directory.address().port}`,
  };
}
