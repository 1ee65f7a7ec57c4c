// The secrets of a new project: tokens of its own, and the platform's.

import { randomBytes } from "node:crypto";
import { type Secrets, secret } from "../../lib/secrets.js";
import { isStorable } from "../../runtime/node/secrets-file.js";
import { CHECKOUT_TOKEN_VARIABLE, TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import type { Plan } from "./plan.js";

/** By variable. One with no value is left for the merchant to fill in. */
export function projectSecrets({ checkout }: Plan, env: Secrets, chosen: Secrets = {}): Secrets {
  const { init, secrets: read } = checkout.platform;
  const tokens = [TOKEN_VARIABLE, ...(init.needsCheckoutToken ? [CHECKOUT_TOKEN_VARIABLE] : [])];
  const given = { ...env, ...chosen };
  // Credentials of another kind, such as an access token, make the usual ones needless.
  const hasOthers = checkout.hasCredentials && init.secrets?.every((name) => !secret(env, name));
  const names = new Set([
    ...tokens,
    ...(hasOthers ? [] : (init.secrets ?? [])),
    ...read.filter((name) => secret(given, name)),
  ]);
  return Object.fromEntries(
    [...names].map((name) => {
      const made = tokens.includes(name) ? randomBytes(32).toString("hex") : "";
      const value = secret(given, name) ?? made;
      return [name, isStorable(value) ? value : undefined];
    }),
  );
}
