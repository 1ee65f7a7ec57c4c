import { calendarOf, publicUrl } from "../../../../config/store.js";
import type { Calendar } from "../../../../lib/time-zone.js";
import { PATHS } from "../../../../protocol/constants.js";
import type { MerchantServices } from "../../state.js";

export type Fields = Readonly<Record<string, string | undefined>>;

/** Where the console is, as a browser sees it. */
export interface Site {
  readonly storeName: string;
  readonly isHttps: boolean;
  /** The shop's own pages are on the same origin. */
  readonly sharesOrigin: boolean;
  readonly calendar: Calendar;
  /** A link to one of the console's paths. It keeps the prefix of the store's public URL. */
  href(path: string, query?: Fields): string;
}

/** The site as a signed-in merchant sees it, with the token that the session's forms must carry. */
export interface Visit extends Site {
  readonly csrf: string;
  /** Differs for each page that is shown, so that a second click on its button is known as one. */
  readonly once: string;
}

export function siteOf({ config }: MerchantServices): Site {
  const { origin, pathname, protocol } = new URL(publicUrl(config.store) + PATHS.console);
  return {
    storeName: config.store.name,
    isHttps: protocol === "https:",
    sharesOrigin: origin === new URL(config.store.url).origin,
    calendar: calendarOf(config.store),
    href(path, query = {}) {
      const given = Object.entries(query).flatMap(([name, value]) =>
        value ? [[name, value]] : [],
      );
      return pathname + path + (given.length > 0 ? `?${new URLSearchParams(given)}` : "");
    },
  };
}
