import type { Finding, SiteDetails } from "../../adapters/platforms/common/platform.js";
import type { Secrets } from "../../lib/secrets.js";
import { PATHS } from "../../protocol/constants.js";
import { SECRETS_FILE } from "../../runtime/node/secrets-file.js";
import { CORE_PATHS } from "../../runtime/worker/paths.js";
import { CHECKOUT_TOKEN_VARIABLE, TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import { CONFIG_FILE } from "../shared/options.js";
import { findingLine } from "../shared/terminal.js";
import { UPLOAD_SECRETS } from "../shared/workers-project.js";
import type { Deployment } from "./deploy-files.js";
import { isOnShopHost, type Plan } from "./plan.js";
import { ignored, manifest, TARBALL, type Written } from "./project.js";

const MOUNT = [
  'import { agentOffers } from "agent-offers/node";',
  `app.use(await agentOffers({ config: "${CONFIG_FILE}", data: "./data" }));`,
];

/** What `init` has done. */
export interface Setup {
  readonly plan: Plan;
  readonly site: SiteDetails;
  readonly written: Written;
  readonly secrets: Secrets;
  readonly deployments: readonly Deployment[];
  /** How the registration of webhooks went. */
  readonly webhooks: readonly Finding[];
}

/** What was found and written, and what is left for the merchant. The most urgent comes last. */
export function adviceFor(setup: Setup): string {
  const { plan, written } = setup;
  const fault = plan.catalog?.fault;
  return [
    findings(setup),
    secretsAdvice(setup),
    block(plan.dir === "." ? "Next:" : `Next, in ${plan.dir}:`, steps(plan, written)),
    ...setup.deployments.map(({ file, steps }) => block(`To use ${file}:`, steps)),
    ...forTheShop(setup),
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

function findings({ plan, written: { created, kept }, webhooks }: Setup): string {
  const { found, notes = [] } = plan.catalog ?? {};
  const untouched = kept.filter((name) => name !== ".gitignore");
  return [
    found &&
      `The catalog is ${found.formatName}. Products: ${found.products}. With a cost: ${found.withCosts}. With a floor: ${found.withFloors}.`,
    !plan.catalog && "The gateway will read the products from the shop when it starts.",
    plan.sourceNote,
    ...notes.map((note) => `Note: ${note}`),
    ...webhooks.map(findingLine),
    `Wrote ${created.join(", ")}.`,
    untouched.length > 0 && `Left as they were: ${untouched.join(", ")}.`,
    kept.includes(".gitignore") &&
      `Added ${SECRETS_FILE} to .gitignore. Make sure that it also has ${ignored(plan).join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

function secretsAdvice({ plan, secrets }: Setup): string {
  const uses: Secrets = {
    [TOKEN_VARIABLE]: "keep it to yourself: it opens the console",
    [CHECKOUT_TOKEN_VARIABLE]:
      "give it to the shop's checkout: it only redeems codes and reports orders",
  };
  const { hasCredentials, platform } = plan.checkout;
  return block(`The secrets are in ${SECRETS_FILE}:`, [
    ...Object.entries(secrets).map(
      ([name, value]) => `${name}: ${value ? (uses[name] ?? "stored") : "TODO, fill it in"}`,
    ),
    ...(platform.init.secrets && !hasCredentials
      ? [`For a trial without those, delete \`checkout\` from ${CONFIG_FILE}.`]
      : []),
  ]);
}

function steps(plan: Plan, { kept }: Written): string[] {
  const { runtime, catalog, isInstalled } = plan;
  const isOwn = !kept.includes("package.json");
  const wrangler = runtime === "workers" ? ` wrangler@${manifest.devDependencies.wrangler}` : "";
  const running =
    runtime === "node"
      ? [
          isMounted(plan)
            ? "# Add the lines below to the shop, and start it"
            : "npx agent-offers serve",
        ]
      : [
          "npx wrangler login",
          isOwn ? "npm run deploy" : "npx wrangler deploy",
          UPLOAD_SECRETS,
          ...(catalog ? ["npx agent-offers import"] : []),
        ];
  return [
    ...(isInstalled ? [] : [isOwn ? "npm install" : `npm install ./${TARBALL}${wrangler}`]),
    "npx agent-offers check          # how low each price can go",
    "npx agent-offers simulate       # what the policy would earn",
    ...running,
    "npx agent-offers check --live   # while it runs: what is still to do",
  ];
}

function forTheShop({ plan, site }: Setup): string[] {
  const forward = "Have the shop's web server forward these paths to the gateway:";
  const hasSnippet = plan.deploy.some((kind) => kind === "caddy" || kind === "nginx");
  const forwarding =
    site.isOnShopHost && plan.runtime === "node" && !hasSnippet ? [block(forward, CORE_PATHS)] : [];
  const own = plan.checkout.platform.init.steps?.(site);
  const inTheShop = own?.length ? [block("In the shop:", own)] : [];
  if (isMounted(plan))
    return [block("In the shop's app, before any body parser:", MOUNT), ...inTheShop];
  if (own) return [...forwarding, ...inTheShop];
  const llms = block(`Add to the shop's ${PATHS.llms}:`, site.llmsSection.trimEnd().split("\n"));
  if (site.isOnShopHost) return plan.runtime === "node" ? [...forwarding, llms] : [];
  const redirect = `${PATHS.discovery} -> ${site.discoveryUrl}`;
  return [llms, block("If the shop can redirect, add this too:", [redirect])];
}

/** Whoever asks for a server's files, or for another host, means to run the gateway apart. */
function isMounted(plan: Plan): boolean {
  return plan.canMount && isOnShopHost(plan) && plan.deploy.length === 0;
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
