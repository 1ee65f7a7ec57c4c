import { expect, it } from "vitest";
import { TOKEN, testStore } from "../support/gateway.js";

it.each([
  ["GET", "/offers", 405, "POST", "*"],
  ["POST", "/health", 405, "GET", "*"],
  ["PUT", "/offer", 405, "GET, POST", "*"],
  ["OPTIONS", "/offers", 204, null, "*"],
  ["OPTIONS", "/made-up", 404, null, "*"],
  ["OPTIONS", "/merchant/pause", 405, "POST", null],
  ["GET", "/merchant/made-up", 404, null, null],
  ["GET", "/checkout/own/made-up", 404, null, "*"],
])("answers %s %s, which no route takes, with %i", async (method, path, status, allow, origin) => {
  const nothing = async () => undefined;
  const store = await testStore({
    checkouts: [
      { name: "own", kinds: ["discount_code"], create: nothing, revoke: nothing, fetch: nothing },
    ],
  });
  const response = await store.fetch(`${store.url}/agent-offers${path}`, {
    method,
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  expect(response.status).toBe(status);
  expect(response.headers.get("allow")).toBe(allow);
  expect(response.headers.get("access-control-allow-origin")).toBe(origin);
  expect(response.headers.get("content-type")).toBe(
    status === 204 ? null : "application/problem+json",
  );
});

it("makes its own request id, whatever the caller sends", async () => {
  const store = await testStore();
  const { headers } = await store.fetch(`${store.url}/agent-offers/health`, {
    headers: { "x-request-id": "chosen-by-the-caller" },
  });
  expect(headers.get("x-request-id")).toMatch(/^[0-9a-f-]{36}$/);
});
