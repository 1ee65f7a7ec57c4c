import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { needs } from "../../../support/needs.js";

const example = fileURLToPath(new URL("../../../../examples/vendure/", import.meta.url));

export const installed = needs(
  "Vendure (npm ci --ignore-scripts in examples/vendure)",
  existsSync(`${example}node_modules/@vendure/core`) || undefined,
);

/** A GraphQL client with a session of its own. It returns the operation's first field. */
function client(url: string) {
  let token: string;
  return async (query: string, variables = {}) => {
    const response = await fetch(url, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        ...(token && { Authorization: `Bearer ${token}` }),
      },
      body: JSON.stringify({ query, variables }),
    });
    token = response.headers.get("vendure-auth-token") ?? token;
    const { data, errors } = await response.json();
    if (errors) throw new Error(JSON.stringify(errors));
    return Object.values(data)[0];
  };
}

const RESULT = "{ ... on Order { state subTotal } ... on ErrorResult { errorCode } }";

/** Starts the example's shop as a process of its own, and stocks it. */
export async function startVendure(prices: Record<string, number>) {
  const credentials = { username: "superadmin", password: crypto.randomUUID() };
  // Another zone than the gateway's, so that an expiry without a zone would shift.
  const env = {
    ...process.env,
    TZ: "Asia/Kathmandu",
    PORT: "0",
    VENDURE_PASSWORD: credentials.password,
  };
  const child = spawn(process.execPath, ["shop/start.js"], {
    cwd: example,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.once("exit", () => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const origin = await new Promise((resolve, reject) => {
    exited.then(() => reject(new Error("Vendure did not start.")));
    createInterface(child.stdout).on("line", (line) => {
      if (line.startsWith("Vendure is at ")) resolve(line.split(" ").at(-1));
    });
  });

  const admin = client(`${origin}/admin-api`);
  await admin(
    "mutation ($username: String!, $password: String!) { login(username: $username, password: $password) { __typename } }",
    credentials,
  );
  const ids = {};
  for (const [sku, price] of Object.entries(prices)) {
    const name = { languageCode: "en", name: sku };
    const product = await admin(
      "mutation ($input: CreateProductInput!) { createProduct(input: $input) { id } }",
      { input: { translations: [{ ...name, slug: sku, description: "" }] } },
    );
    const [variant] = await admin(
      "mutation ($input: [CreateProductVariantInput!]!) { createProductVariants(input: $input) { id } }",
      {
        input: [
          { productId: product.id, sku, price, trackInventory: "FALSE", translations: [name] },
        ],
      },
    );
    ids[sku] = variant.id;
  }

  /** A new buyer fills a cart and enters the codes. `errors` holds what Vendure said to each. */
  async function cart(quantities: Record<string, number>, ...codes: string[]) {
    const shop = client(`${origin}/shop-api`);
    const mutate = (call: string) => shop(`mutation { ${call} ${RESULT} }`);
    for (const [sku, quantity] of Object.entries(quantities)) {
      await mutate(`addItemToOrder(productVariantId: "${ids[sku]}", quantity: ${quantity})`);
    }
    const errors = [];
    for (const code of codes) {
      errors.push((await mutate(`applyCouponCode(couponCode: "${code}")`)).errorCode);
    }
    async function arrange() {
      const emailAddress = `${crypto.randomUUID()}@buyer.test`;
      await mutate(
        `setCustomerForOrder(input: { emailAddress: "${emailAddress}", firstName: "", lastName: "" })`,
      );
      await mutate(`setOrderShippingAddress(input: { streetLine1: "1", countryCode: "US" })`);
      await mutate(`setOrderShippingMethod(shippingMethodId: ["1"])`);
      return mutate(`transitionOrderToState(state: "ArrangingPayment")`);
    }
    const settle = () => mutate(`addPaymentToOrder(input: { method: "test", metadata: {} })`);
    const { subTotal } = await shop("{ activeOrder { subTotal } }");
    return { errors, subTotal, arrange, settle, pay: () => arrange().then(settle) };
  }

  return {
    settings: { url: `${origin}/admin-api`, ...credentials },
    admin,
    cart,
    setPrice: (sku: string, price: number) =>
      admin(
        `mutation { updateProductVariants(input: [{ id: "${ids[sku]}", price: ${price} }]) { id } }`,
      ),
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
