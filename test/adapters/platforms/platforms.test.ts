import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, it, vi } from "vitest";
import {
  createPlatforms,
  DEFAULT_PLATFORM,
  PLATFORMS,
} from "../../../src/adapters/platforms/platforms.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { loadOptionalPlatforms } from "../../../src/runtime/node/optional.js";
import { ROOT } from "../../support/process.js";

const FOLDER = "adapters/platforms/";
const STORE = { name: "Shop", url: "https://shop.test", currency: "USD" };
const SHOPIFY = { platform: "shopify", url: "https://shop.test" };
const ACP = { platform: "acp", url: "https://shop.test" };
const X402 = {
  platform: "x402",
  network: "eip155:8453",
  pay_to: `0x${"1".repeat(40)}`,
  facilitator_url: "https://facilitator.test",
  rpc_url: "https://node.test",
  goods: "all",
};

const withCheckout = (...checkout) => checkConfig({ store: STORE, checkout });

describe("a platform's name", () => {
  /** Where the same word may stand, because it is not a special case for the platform. */
  const ELSEWHERE = {
    // The example shop's own configuration.
    code: /^tools\/demo\//,
    // The format of its export file.
    shopify: /^adapters\/catalog-files\//,
    // That too, and its product page's form, which the button reads in the shopper's browser.
    woocommerce: /^adapters\/catalog-files\/|\/button\/browser\//,
    // The specification's kinds of handoff.
    acp: /^protocol\//,
    ucp: /^protocol\//,
    // That too, the buyer's side, and the package's entry.
    x402: /^(protocol\/|buyer\/|cli\/(buy\.ts|buyer\/)|x402\.ts)/,
  };

  // Compiling removes the comments, which may mention a platform. Types go too, but not imports.
  const sources = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll(sep, "/"))
    .filter((path) => /\.tsx?$/.test(path) && !path.includes(".generated."))
    .map((path) => {
      const text = readFileSync(join(ROOT, "src", path), "utf8");
      const loader = path.endsWith("x") ? "tsx" : "ts";
      const { code } = transformSync(text, {
        loader,
        minifyWhitespace: true,
        legalComments: "none",
      });
      return { path, code: code + (text.match(/^import [^;]+;/gm) ?? []).join("") };
    });

  it.each(PLATFORMS.map(({ name }) => name))("%s is only in its folder and the list", (name) => {
    // "code" is an everyday word, so only its use as a platform counts.
    const pattern =
      name === DEFAULT_PLATFORM.name
        ? new RegExp(`(platform|codes_from)\\W+${name}\\b|platforms/${name}/`)
        : new RegExp(name, "i");
    const naming = sources.filter(({ code }) => pattern.test(code)).map(({ path }) => path);
    const isAllowed = (path: string) =>
      path.startsWith(`${FOLDER}${name}/`) ||
      path === `${FOLDER}platforms.ts` ||
      ELSEWHERE[name]?.test(path);
    expect(naming.filter((path) => !isAllowed(path))).toEqual([]);
  });

  it.each(PLATFORMS)("$name declares each secret that its folder names", ({ name, secrets }) => {
    const named = sources
      .filter(({ path }) => path.startsWith(`${FOLDER}${name}/`))
      .flatMap(({ code }) => code.match(/\b[A-Z\d]+_[A-Z\d_]+_(TOKEN|SECRET|KEY|ID|URL)\b/g) ?? []);
    const own = new Set(named.filter((each) => each !== "AGENT_OFFERS_CHECKOUT_TOKEN"));
    expect([...own].sort()).toEqual([...secrets].sort());
  });
});

describe("the checkout section", () => {
  it.each([
    [
      [{ platform: "paper" }],
      /checkout\[0\]\.platform must be code, shopify, acp, ucp(,| or) x402/,
    ],
    [[ACP, ACP], "checkout[1].platform is listed for the second time"],
    [[{ ...ACP, codes_from: "ucp" }], "checkout[0].codes_from must be code or shopify"],
    [[{ ...ACP, codes_from: "shopify" }], "codes_from needs a shopify entry in this list"],
    [[{ ...SHOPIFY, codes_from: "code" }], "checkout[0].codes_from is not a known key"],
    [[{ ...SHOPIFY, sync_evry: "2h" }], "is not a known key. Is it sync_every?"],
    [[{ ...SHOPIFY, sync_every: "2d" }], "stale_after must be longer than sync_every"],
    [[{ ...X402, pay_to: "0x1" }], "checkout[0].pay_to must be an address"],
  ])("refuses %j", (entries, message) => {
    expect(() => withCheckout(...entries)).toThrow(message);
  });

  it("takes codes from the gateway itself, unless it is told otherwise", () => {
    expect(withCheckout(ACP).checkout).toEqual([{ ...ACP, codes_from: "code" }]);
  });
});

describe("an optional platform", () => {
  it("is loaded on Node only if it is configured", async () => {
    const { x402Platform } = await import("../../../src/x402.js");
    expect(await loadOptionalPlatforms(withCheckout(ACP))).toEqual({});
    expect(await loadOptionalPlatforms(withCheckout(X402))).toEqual({ x402: x402Platform });
  });

  it("says what to pass if it is missing", () => {
    const config = withCheckout(X402);
    expect(() => createPlatforms(config.checkout, { config, secrets: {} }, {})).toThrow(
      'The x402 checkout is not loaded. Pass x402Platform from "agent-offers/x402".',
    );
  });

  it("gets only its own secrets, like any other", () => {
    const config = withCheckout(X402);
    const own = { AGENT_OFFERS_X402_RPC_URL: "https://node.test" };
    const x402 = vi.fn();
    createPlatforms(config.checkout, { config, secrets: { ...own, ACP_API_KEY: "k" } }, { x402 });
    expect(x402.mock.calls[0][1].secrets).toEqual(own);
  });
});
