// The baseline: Hono with Cloudflare's web-bot-auth, which verifies the signature and does nothing else.
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { verify } from "web-bot-auth";
import { verifierFromJWK } from "web-bot-auth/crypto";

const verifier = await verifierFromJWK(JSON.parse(process.env.PUBLIC_KEY));

const app = new Hono().post("/agent-offers/offers", async (c) => {
  await verify(c.req.raw, verifier);
  return c.json({ verified: true }, 201);
});

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) =>
  console.log(`listening on http://127.0.0.1:${port}`),
);
