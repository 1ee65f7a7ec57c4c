// Carries out a plan: registers the shop's webhooks, and writes the project.

import type { Registration, SiteDetails } from "../../adapters/platforms/common/platform.js";
import type { Config } from "../../config/schema.js";
import { publicUrl } from "../../config/store.js";
import { PATHS } from "../../protocol/constants.js";
import { parseConfig } from "../../runtime/config.js";
import { llmsSection } from "../../server/documents.js";
import { CONFIG_FILE } from "../shared/options.js";
import type { Setup } from "./advice.js";
import { configText } from "./config-text.js";
import { deploymentsFor } from "./deploy-files.js";
import { canCall, isOnShopHost, type Plan } from "./plan.js";
import { prepareProject } from "./project.js";
import { projectSecrets } from "./secrets.js";
import { type Outside, registerWebhooks } from "./shop.js";
import { workerFiles } from "./worker-files.js";

export async function setUp(plan: Plan, outside: Outside): Promise<Setup> {
  const text = configText(plan);
  const config = parseConfig(text, CONFIG_FILE);
  const site: SiteDetails = {
    config,
    llmsSection: llmsSection(config),
    discoveryUrl: `${publicUrl(config.store)}${PATHS.discovery}`,
    isOnShopHost: isOnShopHost(plan),
  };
  const deployments = deploymentsFor(plan);
  const write = await prepareProject(plan, {
    [CONFIG_FILE]: text,
    ...(plan.runtime === "workers" && workerFiles(plan)),
    ...Object.fromEntries(deployments.map(({ file, text }) => [file, text])),
    ...plan.checkout.platform.init.files?.(site),
  });
  const registration = await register(plan, config, outside);
  const secrets = projectSecrets(plan, outside.secrets, registration?.secrets);
  const written = await write(secrets);
  return { plan, site, written, secrets, deployments, webhooks: registration?.findings ?? [] };
}

async function register(
  { checkout, url, gatewayUrl = url }: Plan,
  config: Config,
  outside: Outside,
): Promise<Registration | undefined> {
  if (!checkout.platform.init.registerWebhooks || !canCall(checkout)) return undefined;
  if (!gatewayUrl.todo) return registerWebhooks(checkout.platform, config, outside);
  const message = checkout.platform.syncsCatalog
    ? "No webhooks were registered yet. The gateway registers them itself, once it runs at a public address."
    : "No webhooks were registered, because --gateway-url did not give their address.";
  return { findings: [{ level: "warning", message }] };
}
