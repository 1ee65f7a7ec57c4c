// What `init --deploy` writes to run the gateway on a server of the shop's own, and how to use each.

import { userInfo } from "node:os";
import { resolve } from "node:path";
import { SetupError } from "../../lib/errors.js";
import { SECRETS_FILE } from "../../runtime/node/secrets-file.js";
import { RECORD_SUFFIX } from "../../runtime/node/store-record.js";
import { CHAT_CHANNEL_PATHS, CORE_PATHS } from "../../runtime/worker/paths.js";
import { CONFIG_FILE, DEFAULT_DATA, DEFAULT_PORT } from "../shared/options.js";
import { isOnShopHost, type Plan } from "./plan.js";
import { TARBALL } from "./project.js";

const UPSTREAM = `127.0.0.1:${DEFAULT_PORT}`;
const CLI = "node_modules/agent-offers/dist/cli/main.js";
/** The gateway notes there where its store is, so that `backup` can refuse a copy that is left behind. */
const RECORD_FILE = CONFIG_FILE + RECORD_SUFFIX;
/** A little more than `serve` gives requests in flight. */
const STOP_SECONDS = 40;

export interface Deployment {
  readonly file: string;
  readonly text: string;
  /** Commands and remarks for the merchant, which also head the file. */
  readonly steps: readonly string[];
}

const DEPLOYMENTS = { docker, systemd, caddy, nginx };

export function deploymentsFor(plan: Plan): Deployment[] {
  if (plan.deploy.length > 0 && plan.runtime !== "node") {
    throw new SetupError("--deploy is for a gateway on Node. A Worker needs no server.");
  }
  return [...new Set(plan.deploy)].map((kind) => {
    const { file, text, steps } = DEPLOYMENTS[kind](plan);
    const heading = steps.map((step) => `# ${step.replace(/^# /, "")}\n`).join("");
    return { file, steps, text: `${heading}\n${text}\n` };
  });
}

function docker({ catalog }: Plan): Deployment {
  if (catalog?.path.startsWith("../")) {
    throw new SetupError("--deploy docker needs the catalog inside the project's folder.");
  }
  const files = [CONFIG_FILE, ...(catalog ? [plain("The catalog's path", catalog.path)] : [])];
  return {
    file: "Dockerfile",
    steps: [
      "docker build -t agent-offers .",
      `docker run -d --restart unless-stopped --stop-timeout ${STOP_SECONDS} -p ${UPSTREAM}:${DEFAULT_PORT} --env-file ${SECRETS_FILE} -v agent-offers:/data agent-offers`,
      "# The image holds your policy and costs, so keep it out of public registries.",
    ],
    text: `FROM node:24-slim
RUN install -d -o node -g node /app /data
USER node
WORKDIR /app
COPY --chown=node ${TARBALL} ./
# For PostgreSQL, add pg to this line.
RUN npm install --no-audit --no-fund ./${TARBALL} && npm cache clean --force
# Each file is named, so that no secret or database gets into the image. Add any costs file.
${files.map((file) => `COPY --chown=node ["${file}", "${file}"]`).join("\n")}
VOLUME /data
EXPOSE ${DEFAULT_PORT}
CMD ["node", "${CLI}", "serve", "--host", "0.0.0.0", "--data", "/data"]`,
  };
}

function systemd({ dir }: Plan): Deployment {
  const file = "agent-offers.service";
  const folder = plain("The project's folder", resolve(dir));
  const { uid, username } = userInfo();
  // The merchant's own user shares the data with the other commands. Root is never used.
  const user = uid === 0 ? "agent-offers" : plain("Your user name", username);
  return {
    file,
    steps: [
      ...(uid === 0
        ? [
            `useradd --system ${user}   # it must be able to read this folder`,
            `install -d -o ${user} ${DEFAULT_DATA}`,
            `touch ${RECORD_FILE} && chown ${user} ${RECORD_FILE}`,
          ]
        : []),
      `sudo cp ${file} /etc/systemd/system/`,
      "sudo systemctl enable --now agent-offers",
    ],
    text: `[Unit]
Description=Agent offers gateway
Wants=network-online.target
After=network-online.target

[Service]
User=${user}
WorkingDirectory=${folder}
EnvironmentFile=${folder}/${SECRETS_FILE}
ExecStart="${plain("Node's path", process.execPath)}" ${CLI} serve
Restart=always
RestartSec=5
TimeoutStopSec=${STOP_SECONDS}
LimitNOFILE=65536
UMask=0077
NoNewPrivileges=true
PrivateDevices=true
PrivateTmp=true
ProtectSystem=strict
ReadWritePaths="${folder}"

[Install]
WantedBy=multi-user.target`,
  };
}

function caddy(plan: Plan): Deployment {
  const file = "agent-offers.caddy";
  const { address, paths, chatPaths } = routesOf(plan, "caddy");
  const place = isOnShopHost(plan) ? "inside the shop's site block" : "outside any site block";
  return {
    file,
    steps: [
      `sudo cp ${file} /etc/caddy/`,
      `# In /etc/caddy/Caddyfile, ${place}, add: import ${file}`,
      "sudo systemctl reload caddy",
    ],
    text: isOnShopHost(plan)
      ? `@agent_offers {
\tpath ${paths.join(" ")}
\t# With \`chat.enabled\`, these too:
\t# path ${chatPaths.join(" ")}
}
# A try_files or rewrite of the shop's would run first, so keep those in a handle block of their own.
handle @agent_offers {
\treverse_proxy ${UPSTREAM}
}`
      : `${address.origin} {\n\treverse_proxy ${UPSTREAM}\n}`,
  };
}

function nginx(plan: Plan): Deployment {
  const file = "agent-offers.nginx.conf";
  const { address, paths, chatPaths } = routesOf(plan, "nginx");
  const reload = "sudo nginx -t && sudo systemctl reload nginx";
  if (isOnShopHost(plan)) {
    const chat = chatPaths.map((path) => `# ${location(path)} { proxy_pass http://${UPSTREAM}; }`);
    return {
      file,
      steps: [
        `sudo cp ${file} /etc/nginx/`,
        `# In the shop's server block, add: include ${file};`,
        reload,
      ],
      text: [...paths.flatMap(proxyBlock), "# With `chat.enabled`, these too:", ...chat].join("\n"),
    };
  }
  const isSecure = address.protocol === "https:";
  return {
    file,
    steps: [
      `sudo cp ${file} /etc/nginx/conf.d/`,
      reload,
      ...(isSecure ? [`sudo certbot --nginx -d ${address.hostname}   # adds https`] : []),
    ],
    text: `server {
    listen ${(!isSecure && address.port) || 80};
    server_name ${address.hostname};
    ${proxyBlock("/*").join("\n    ")}
}`,
  };
}

/** These two forms win over a shop's regular expressions, such as one that hides dot files. */
function location(path: string): string {
  return path.endsWith("*") ? `location ^~ ${path.slice(0, -1)}` : `location = ${path}`;
}

/** Each setting undoes a default, or one of the shop's, that would break a signature, an import or a refusal. */
function proxyBlock(path: string): string[] {
  return [
    `${location(path)} {`,
    `    proxy_pass http://${UPSTREAM};`,
    "    proxy_http_version 1.1;",
    "    proxy_set_header Host $http_host;",
    "    proxy_cache off;",
    "    proxy_intercept_errors off;",
    "    proxy_read_timeout 150s;",
    "    client_max_body_size 16m;",
    "}",
  ];
}

function routesOf(
  plan: Plan,
  kind: string,
): { address: URL; paths: string[]; chatPaths: string[] } {
  const { value, todo } = plan.gatewayUrl ?? plan.url;
  if (todo) {
    const flag = plan.gatewayUrl ? "--gateway-url" : "--url or --gateway-url";
    throw new SetupError(`--deploy ${kind} needs the gateway's public address. Give ${flag}.`);
  }
  const address = new URL(value);
  if (!/^[\w.:[\]-]+$/.test(address.host) || !/^[\w./~-]+$/.test(address.pathname)) {
    throw new SetupError(`--deploy ${kind} cannot write ${value} safely. Use a plainer address.`);
  }
  const under = (path: string): string => address.pathname.replace(/\/$/, "") + path;
  return { address, paths: CORE_PATHS.map(under), chatPaths: CHAT_CHANNEL_PATHS.map(under) };
}

/** Docker and systemd each give a meaning to quotes, `$`, `%` and `*`, so a name with one is refused. */
function plain(what: string, text: string): string {
  if (/^[\p{L}\p{M}\p{N} _./@+(),-]+$/u.test(text) && text.trim() === text) return text;
  throw new SetupError(
    `${what} has a character that --deploy cannot write: ${JSON.stringify(text)}`,
  );
}
