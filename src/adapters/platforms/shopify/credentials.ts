import { z } from "zod";
import { SetupError } from "../../../lib/errors.js";
import { headerSecret, type Secrets, secret, withoutSecrets } from "../../../lib/secrets.js";
import { type Instant, MINUTE, SECOND } from "../../../lib/time.js";
import type { PlatformContext } from "../common/platform.js";

const RENEW_EARLY_MS = 5 * MINUTE;

const Grant = z.object({ access_token: z.string().min(1), expires_in: z.number().optional() });

/** Shopify refused the credentials, or they lack a scope. Asking again will not help. */
export class AccessDenied extends Error {}

export interface Credentials {
  token(signal: AbortSignal): Promise<string>;
  /** Forgets a token that Shopify refused. False if there is no other to try. */
  discard(token: string): boolean;
  /** Removes the secrets from text that came from elsewhere. */
  redact(text: string): string;
}

export function webhookSecret(secrets: Secrets): string | undefined {
  return secret(secrets, "SHOPIFY_WEBHOOK_SECRET") ?? secret(secrets, "SHOPIFY_CLIENT_SECRET");
}

/** A static token if there is one, and otherwise tokens bought with the client credentials. */
export function credentials(
  url: string,
  { secrets, fetch, now }: Pick<PlatformContext, "secrets" | "fetch" | "now">,
): Credentials {
  const fixed = headerSecret(secrets, "SHOPIFY_ACCESS_TOKEN");
  const clientId = secret(secrets, "SHOPIFY_CLIENT_ID");
  const clientSecret = secret(secrets, "SHOPIFY_CLIENT_SECRET");
  // Only a finished grant is shared: on Workers, one request may not await another's fetch.
  let held: { token: string; renewAt: Instant } | undefined;

  const redact = (text: string): string => withoutSecrets(text, [fixed, clientSecret, held?.token]);

  if (fixed) return { token: async () => fixed, discard: () => false, redact };
  if (!clientId || !clientSecret) {
    throw new SetupError(
      "The shopify checkout needs credentials: set SHOPIFY_ACCESS_TOKEN, or both SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET.",
    );
  }

  return {
    async token(signal) {
      if (held && now() < held.renewAt) return held.token;
      const response = await fetch(`${url}/admin/oauth/access_token`, {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json" },
        body: JSON.stringify({
          client_id: clientId,
          client_secret: clientSecret,
          grant_type: "client_credentials",
        }),
        redirect: "manual",
        signal,
      });
      const grant = await readGrant(response);
      const life = (grant.expires_in ?? Number.POSITIVE_INFINITY) * SECOND;
      held = {
        token: grant.access_token,
        renewAt: now() + Math.max(life / 2, life - RENEW_EARLY_MS),
      };
      return held.token;
    },
    discard(token) {
      if (held?.token === token) held = undefined;
      return true;
    },
    redact,
  };
}

async function readGrant(response: Response): Promise<z.output<typeof Grant>> {
  const { status } = response;
  const body: unknown = await response.json().catch(() => undefined);
  if (status === 400 || status === 401 || status === 403) {
    throw new AccessDenied(
      `Shopify refused SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET (HTTP ${status}). The app must be installed on the shop, and both must belong to one organization.`,
    );
  }
  const grant = Grant.safeParse(body);
  if (response.ok && grant.success) return grant.data;
  throw new Error(`Shopify gave no access token (HTTP ${status}).${addressHint(status)}`);
}

/** The storefront's domain redirects, and the admin's own address has no such path. */
export function addressHint(status: number): string {
  return status < 400 || status === 404 ? " Is url the shop's myshopify.com address?" : "";
}
