import { randomBytes } from "node:crypto";
import { Argument, Command } from "commander";
import { z } from "zod";
import { errorText, SetupError } from "../lib/errors.js";
import { SECRETS_FILE } from "../runtime/node/secrets-file.js";
import { TOKEN_VARIABLE, TOKEN_VARIABLES, type TokenOwner } from "../server/merchant/tokens.js";
import {
  type Connection,
  callMerchantApi,
  connectToGateway,
  type GatewayOptions,
  RefusedCall,
  urlOption,
} from "./shared/merchant-client.js";
import { configOption } from "./shared/options.js";
import { isWorkersProject, UPLOAD_SECRETS } from "./shared/workers-project.js";

const RotatedToken = z.object({ earlier_until: z.iso.datetime() });
const RotatedKey = RotatedToken.extend({ kid: z.base64url(), signs_from: z.iso.datetime() });

interface Options extends GatewayOptions {
  readonly overlap?: string;
}

type Rotate = (connection: Connection, options: Options) => Promise<void>;

const CREDENTIALS = {
  "proof-key": rotateKey,
  "merchant-token": (connection, options) => rotateToken("merchant", connection, options),
  "checkout-token": (connection, options) => rotateToken("checkout", connection, options),
} satisfies Record<string, Rotate>;

export function command(): Command {
  return new Command("rotate")
    .description(`replace a running gateway's proof key or a token. Needs ${TOKEN_VARIABLE}.`)
    .addArgument(new Argument("<credential>", "what to replace").choices(Object.keys(CREDENTIALS)))
    .option(
      "--overlap <time>",
      "how long the old one stays good, up to 3650d, or 0s if it has leaked (default: 90d for the key, 7d for a token)",
    )
    .addOption(configOption())
    .addOption(urlOption())
    .action(async (name: keyof typeof CREDENTIALS, options: Options) =>
      CREDENTIALS[name](await connectToGateway(options), options),
    );
}

async function rotateKey(connection: Connection, { overlap }: Options): Promise<void> {
  const path = "/rotations/proof-key";
  const rotated = await callMerchantApi(connection, "POST", path, RotatedKey, { overlap });
  console.log(`The key ${rotated.kid} is published, and signs offers from ${rotated.signs_from}.`);
  console.log(`Earlier proofs verify until ${rotated.earlier_until}. Make a new backup now.`);
}

/** Only the token goes to standard output, so that a script can pass it on. */
async function rotateToken(
  owner: TokenOwner,
  connection: Connection,
  { overlap, config }: Options,
): Promise<void> {
  const token = randomBytes(32).toString("hex");
  const path = `/rotations/${owner}-token`;
  const rotated = await callMerchantApi(connection, "POST", path, RotatedToken, {
    token,
    overlap,
  }).catch((error: unknown) => {
    if (error instanceof RefusedCall && error.attempts === 1) throw error;
    console.log(token);
    throw new SetupError(
      `${errorText(error)}\nAn answer was lost, so the token above may be in force. Try it before you rotate again.`,
    );
  });
  const variable = TOKEN_VARIABLES[owner];
  const keep = isWorkersProject(config)
    ? `put it in ${SECRETS_FILE} as ${variable}. Then run: ${UPLOAD_SECRETS}`
    : `put it in the gateway's ${variable}. No restart is needed.`;
  console.log(token);
  console.error(
    `That is the new ${owner} token, and it is not shown again. The old one works until ${rotated.earlier_until}.\n` +
      `Give it to all that use the old one, and ${keep}`,
  );
}
