import type { Context } from "hono";
import { publicUrl } from "../../../../config/store.js";
import { PATHS } from "../../../../protocol/constants.js";
import { ok, type Result } from "../../../../protocol/problems.js";
import { readBody } from "../../../shared/request.js";
import { fieldsOf } from "../../inputs.js";
import type { MerchantServices } from "../../state.js";

const MAX_FORM_BYTES = 8 * 1024;

export type Fields = Readonly<Record<string, string | undefined>>;

/** Where the console is, as a browser sees it. */
export interface Site {
  readonly storeName: string;
  readonly isHttps: boolean;
  /** A link to one of the console's paths. It keeps the prefix of the store's public URL. */
  href(path: string, query?: Fields): string;
}

/** A signed-in request. */
export interface Visit extends Site {
  readonly csrf: string;
}

export interface Env {
  Variables: { visit: Visit; form: Fields };
}

export function siteOf({ config }: MerchantServices): Site {
  const { pathname, protocol } = new URL(publicUrl(config.store) + PATHS.console);
  return {
    storeName: config.store.name,
    isHttps: protocol === "https:",
    href(path, query = {}) {
      const given = Object.entries(query).flatMap(([name, value]) =>
        value ? [[name, value]] : [],
      );
      return pathname + path + (given.length > 0 ? `?${new URLSearchParams(given)}` : "");
    },
  };
}

export async function readForm(c: Context): Promise<Result<Fields>> {
  const body = await readBody(c, MAX_FORM_BYTES);
  return body.ok ? ok(fieldsOf(new URLSearchParams(new TextDecoder().decode(body.value)))) : body;
}
