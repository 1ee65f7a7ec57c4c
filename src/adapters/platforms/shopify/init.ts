// What `agent-offers init` asks a Shopify shop, and writes and says for it.

import { z } from "zod";
import { secret } from "../../../lib/secrets.js";
import type { InitAdvice, SiteDetails } from "../common/platform.js";
import { adminApi, PROTECTED_DATA_ADVICE } from "./admin-api.js";
import { SCOPES } from "./check.js";
import { Shop } from "./shop.js";
import { subscriptions } from "./subscriptions.js";
import { Money } from "./values.js";

const TEMPLATE = "templates/llms.txt.liquid";
const TEMPLATE_FILE = `shopify/${TEMPLATE}`;

const DESCRIBE = {
  query: `query DescribeShop {
    shop { name currencyCode taxesIncluded primaryDomain { url } }
    productVariants(first: 250, query: "product_status:active") {
      nodes { inventoryItem { unitCost { amount currencyCode } } }
    }
  }`,
  data: z.object({
    shop: Shop.extend({ name: z.string(), primaryDomain: z.object({ url: z.string() }) }),
    productVariants: z.object({
      nodes: z.array(z.object({ inventoryItem: z.object({ unitCost: Money.nullable() }) })),
    }),
  }),
};

export const shopifyInit: InitAdvice<{ readonly url: string }> = {
  flagHelp: "the shop's myshopify.com address, to check out through Shopify",
  exportFormat: "shopify",
  url: {
    description: "the shop's myshopify.com address",
    placeholder: "https://your-shop.myshopify.invalid",
    pattern: /\.myshopify\.com$/,
  },
  needsOwnOrigin: true,
  secrets: ["SHOPIFY_CLIENT_ID", "SHOPIFY_CLIENT_SECRET"],
  checkoutComment: [
    "An accepted offer becomes a Shopify checkout link or discount code.",
    "Needs SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET, or SHOPIFY_ACCESS_TOKEN.",
    "For a trial without them, delete this section. Shopify cannot redeem the codes that you then get.",
  ],
  catalogComment: "Delete this section to sync products, costs and stock from Shopify instead.",
  hasCredentials: (secrets) =>
    !!secret(secrets, "SHOPIFY_ACCESS_TOKEN") ||
    !!(secret(secrets, "SHOPIFY_CLIENT_ID") && secret(secrets, "SHOPIFY_CLIENT_SECRET")),
  async describeShop({ url }, access) {
    const { shop, productVariants } = await adminApi(url, access)(DESCRIBE, {}, access.signal);
    return {
      name: shop.name,
      url: shop.primaryDomain.url,
      currency: shop.currencyCode,
      pricesIncludeTax: shop.taxesIncluded,
      hasCosts: productVariants.nodes.some(
        ({ inventoryItem }) => Number(inventoryItem.unitCost?.amount) > 0,
      ),
    };
  },
  registerWebhooks: async ({ url }, access) => ({
    findings: await subscriptions(adminApi(url, access), url, access).register(access.signal),
  }),
  files: (site) => ({ [TEMPLATE_FILE]: llmsTemplate(site) }),
  steps: ({ discoveryUrl }) => [
    `Give the Shopify app the scopes ${SCOPES.map(([scope]) => scope).join(", ")}.`,
    `${PROTECTED_DATA_ADVICE} Without it, no checkout link can be made.`,
    `In the shop's admin, open Online Store, Themes, Edit code. Add the file ${TEMPLATE}, and paste ${TEMPLATE_FILE} into it. It leads agents to ${discoveryUrl}, so correct it if that address changes.`,
  ],
};

/** It takes the place of the text that Shopify generates, so it links to that as well. */
function llmsTemplate({ config: { store }, llmsSection }: SiteDetails): string {
  const guide = `- [Guide for agents](/agents.md): how to browse this shop and check out`;
  const text = `# ${store.name.replace(/\s+/g, " ")}\n\n## Shopping\n\n${guide}\n\n${llmsSection}`;
  // A shop's name must not be read as Liquid.
  return text.replace(/\{(?=[{%])/g, "&#123;");
}
