import { PATHS } from "../../protocol/constants.js";
import { checkConfig } from "../../runtime/config.js";
import { CORE_PATHS } from "../../runtime/worker/paths.js";
import { llmsSection } from "../../server/documents.js";
import { CHECKOUT_TOKEN_VARIABLE, TOKEN_VARIABLE } from "../../server/merchant/auth.js";
import { CONFIG_FILE } from "./config-text.js";
import { isOnShopHost, type Plan } from "./plan.js";
import { ignored, manifest, TARBALL, type Written } from "./project.js";

/** What was found and written, and what is left for the merchant. The most urgent comes last. */
export function adviceFor(plan: Plan, written: Written): string {
  const { fault } = plan.catalog;
  return [
    findings(plan, written),
    block(plan.dir === "." ? "Next:" : `Next, in ${plan.dir}:`, steps(plan, written)),
    forTheShop(plan),
    asMiddleware(plan, written),
    block(`Before you go live, settle these in ${CONFIG_FILE}:`, todos(plan)),
    fault &&
      block(
        `The catalog cannot be read until you settle this in ${CONFIG_FILE}:`,
        fault.split("\n"),
      ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function block(heading: string, lines: readonly string[]): string {
  return [heading, ...lines.map((line) => line && `  ${line}`)].join("\n");
}

function findings(plan: Plan, { created, kept }: Written): string {
  const { found, notes } = plan.catalog;
  return [
    found &&
      `The catalog is ${found.formatName}. Products: ${found.products}. With a cost: ${found.withCosts}. With a floor: ${found.withFloors}.`,
    ...notes.map((note) => `Note: ${note}`),
    `Wrote ${created.join(", ")}.`,
    kept.length > 0 && `Left as they were: ${kept.join(", ")}.`,
    kept.includes(".gitignore") && `Make sure that .gitignore has ${ignored(plan).join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

function steps({ runtime, checkout }: Plan, { kept }: Written): string[] {
  const isOwn = !kept.includes("package.json");
  const wrangler = runtime === "workers" ? ` wrangler@${manifest.devDependencies.wrangler}` : "";
  const { secrets = [] } = checkout.advice;
  const tokens = {
    [TOKEN_VARIABLE]: "keep it to yourself: it opens the console",
    ...(checkout.advice.needsCheckoutToken && {
      [CHECKOUT_TOKEN_VARIABLE]: "give it to the shop's checkout: it only redeems codes",
    }),
  };
  const running =
    runtime === "node"
      ? ["npx agent-offers serve"]
      : [
          "npx wrangler deploy",
          ...[...Object.keys(tokens), ...secrets].map((name) => `npx wrangler secret put ${name}`),
          "npx agent-offers import",
        ];
  return [
    isOwn ? "npm install" : `npm install ./${TARBALL}${wrangler}`,
    ...Object.entries(tokens).flatMap(([name, advice]) => [
      `export ${name}=$(openssl rand -hex 32)`,
      `echo $${name}   # ${advice}`,
    ]),
    ...(secrets.length > 0
      ? [
          `export ${secrets.map((name) => `${name}=...`).join(" ")}`,
          `# For a trial without those, delete \`checkout\` from ${CONFIG_FILE}.`,
        ]
      : []),
    "npx agent-offers check      # how low each price can go",
    "npx agent-offers simulate   # what the policy would earn",
    ...running,
  ];
}

function forTheShop(plan: Plan): string | undefined {
  const { name, url, gatewayUrl, currency, runtime } = plan;
  const store = {
    name: name.value,
    url: url.value,
    gateway_url: gatewayUrl?.value,
    currency: currency.value,
  };
  const section = llmsSection(checkConfig({ store })).trimEnd().split("\n");
  const llms = block(`Add to the shop's ${PATHS.llms}:`, section);
  if (isOnShopHost(plan)) {
    if (runtime === "workers") return undefined;
    return `${block("Have the shop's web server forward these paths to the gateway:", CORE_PATHS)}\n\n${llms}`;
  }
  const redirect = `${PATHS.discovery} -> ${gatewayUrl?.value}${PATHS.discovery}`;
  return `${llms}\n\n${block("If the shop can redirect, add this too:", [redirect])}`;
}

/** A folder that had a package.json may be the shop itself. */
function asMiddleware(plan: Plan, { kept }: Written): string | undefined {
  if (plan.runtime !== "node" || !isOnShopHost(plan) || !kept.includes("package.json")) {
    return undefined;
  }
  return block(
    "An Express or Connect shop can skip `serve`, the forwarding and llms.txt. Before any body parser, add:",
    [
      'import { agentOffers } from "agent-offers/node";',
      `app.use(await agentOffers({ config: "${CONFIG_FILE}", data: "./data" }));`,
    ],
  );
}

function todos({ name, url, gatewayUrl, currency, tax, checkout }: Plan): string[] {
  const settings = {
    "store.name": name,
    "store.url": url,
    "store.gateway_url": gatewayUrl,
    "checkout url": checkout.url,
    "store.tax_rate": tax,
    "store.currency": currency,
  };
  return [
    "policy: its limits are only a cautious start",
    ...(tax ? [] : ["store.prices_include_tax: prices were taken to be without tax"]),
    ...Object.entries(settings).flatMap(([key, setting]) =>
      setting?.todo ? [`${key} (TODO): ${setting.todo}`] : [],
    ),
  ];
}
