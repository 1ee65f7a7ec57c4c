// What a built-in platform consists of. Each has a folder beside this one, whose `platform.ts`
// exports its descriptor, and a line in the list in `../platforms.ts`.

import type { z } from "zod";
import type { Config } from "../../../config/schema.js";
import type { Job, JobHandlers } from "../../../core/jobs/jobs.js";
import type { Checkout, Deal, Payments } from "../../../core/negotiation/checkout.js";
import type { Services } from "../../../core/negotiation/services.js";
import type { CreateLimiter } from "../../../lib/rate-limiter.js";
import type { Secrets } from "../../../lib/secrets.js";
import type { CatalogSource } from "./catalog-source.js";

/** All that the rest of the program knows about a platform. */
export interface PlatformDescriptor<Settings extends object = object> {
  /** The value of `platform:` in the configuration's `checkout` list. */
  readonly name: string;
  /** The other keys of its entry in that list. */
  readonly settings: z.ZodObject & z.ZodType<Settings>;
  /** The environment variables that it reads. It is given no others. */
  readonly secrets: readonly string[];
  /** Its checkout makes discount codes, so another platform's `codes_from` may name it. */
  readonly makesCodes?: boolean;
  /** Its checkout carries another platform's code, so its entry also takes `codes_from`. */
  readonly needsCodes?: boolean;
  /** It is a catalog source: with no catalog file, its jobs read the products into `catalogStore`. */
  readonly syncsCatalog?: boolean;
  /** How the console describes each kind of job that it schedules. */
  readonly jobLabels?: Readonly<Record<string, string>>;
  /** Without this, `agent-offers init` never chooses the platform. */
  readonly init?: InitAdvice<Settings>;
  /**
   * Makes the platform for one configuration, without calling anything outside. `codes` is the
   * checkout that `codes_from` names. Throws a SetupError if a secret or setting will not do.
   *
   * A platform with large dependencies leaves this out, which keeps them out of other shops'
   * bundles. Its folder's `open.ts` then exports the function as `<name>Platform`. Node loads that
   * file when it is configured, and a Worker's entry imports it from `agent-offers/<name>`.
   */
  open?(settings: Settings, services: PlatformServices, codes: CodeCheckout): Platform;
}

/** The services that a platform may use. */
export type PlatformServices = Pick<
  Services,
  "config" | "secrets" | "catalogStore" | "orders" | "jobs" | "fetch" | "now" | "log"
> & {
  /** Without it, a platform keeps its rate limits in memory. */
  readonly createLimiter?: CreateLimiter;
  /** Gives 32 secret bytes that are the same on every instance. Absent before the store's first start. */
  readonly deriveKey?: (purpose: string) => Uint8Array;
};

/** One entry of the configuration's `checkout` list, ready for use. */
export interface Platform {
  /** Its `fetch` is the order source: it takes the shop's webhooks, and reports paid orders. */
  readonly checkout: Checkout;
  readonly handlers?: JobHandlers;
  /** The handlers of jobs that report payments, such as a read of what a webhook missed. */
  paymentHandlers?(payments: Payments): JobHandlers;
  /** Jobs that must be in the queue while this platform is configured. */
  readonly recurring?: readonly Job[];
  /** What its sync reads, for commands that show prices where no gateway has synced. */
  readonly catalogSource?: CatalogSource;
  /** Tries the credentials and looks for trouble, for `agent-offers check`. */
  check?(): Promise<Finding[]>;
}

/** The checkout of a platform that makes codes. */
export type CodeCheckout = Checkout & {
  /** Looks up the shop's own ids for the deal's goods, without making a code. */
  itemsOf?(deal: Deal, signal: AbortSignal): Promise<{ id: string; quantity: number }[]>;
};

export interface Finding {
  readonly level: "ok" | "warning" | "error";
  readonly message: string;
}

/** What `agent-offers init` writes and says for a shop on this platform. */
export interface InitAdvice<Settings extends object = object> {
  /** The help for the flag `--<name>`, which chooses the platform. */
  readonly flagHelp?: string;
  /** A product export in this format chooses the platform too. */
  readonly exportFormat?: string;
  /** With this, an export chooses it only if its credentials are set. Otherwise this is said. */
  readonly exportNote?: string;
  /** For a platform whose entry needs a `url`. The flag then takes it as its value. */
  readonly url?: {
    /** What the merchant must put in place of the placeholder. */
    readonly description: string;
    /** Secrets are sent to this address, so it must be a name that nobody can own. */
    readonly placeholder: string;
    /** A shop whose own address matches this needs no other. */
    readonly pattern?: RegExp;
    /** It is the shop's public address too, so either flag gives both. */
    readonly isShopAddress?: boolean;
  };
  /** The platform hosts the shop and cannot forward paths, so the gateway needs its own origin. */
  readonly needsOwnOrigin?: boolean;
  /** The shop's checkout calls the merchant API, so the merchant is told to make it a token. */
  readonly needsCheckoutToken?: boolean;
  /** The secrets that the merchant is told to set. */
  readonly secrets?: readonly string[];
  /** The lines of the comment above the configuration's `checkout` section. */
  readonly checkoutComment: readonly string[];
  /** A line to add to the comment above its `catalog` section. */
  readonly catalogComment?: string;
  /** Whether it has what it needs to call the shop. Without this, it needs all of `secrets`. */
  hasCredentials?(secrets: Secrets): boolean;
  /** Asks the shop about itself. If this throws, its message is shown and nothing is written. */
  describeShop?(settings: Settings, access: ShopAccess): Promise<ShopFacts>;
  /** Points the shop's webhooks at the gateway, which may not answer yet. Safe to repeat. */
  registerWebhooks?(
    settings: Settings,
    access: ShopAccess & Pick<Services, "config">,
  ): Promise<Registration>;
  /** Files for the merchant to put on the shop, by their paths in the project's folder. */
  files?(site: SiteDetails): Readonly<Record<string, string>>;
  /** What to do on the shop, a sentence each. It replaces the general advice on discovery. */
  steps?(site: SiteDetails): readonly string[];
}

/** What `init` has for calling a shop, before there is a store. */
export interface ShopAccess extends Pick<Services, "secrets" | "fetch" | "now" | "log"> {
  readonly signal: AbortSignal;
}

/** What a shop says of itself. `init` asks the merchant for the rest, and a flag overrules any. */
export interface ShopFacts {
  readonly name?: string;
  /** Where buyers find it. */
  readonly url?: string;
  readonly currency?: string;
  /** By its IANA name. */
  readonly timeZone?: string;
  readonly pricesIncludeTax?: boolean;
  /** The highest rate that its prices include, as the configuration writes it: `19%`. */
  readonly taxRate?: string;
  /** For a shop that rounds its totals more than its currency does, as `store.price_step`. */
  readonly priceStep?: string;
  /** Whether it records what products cost, so that a margin can be kept. */
  readonly hasCosts?: boolean;
}

export interface Registration {
  readonly findings: readonly Finding[];
  /** Secrets that the platform chose, by variable. `init` stores them with the others. */
  readonly secrets?: Readonly<Record<string, string>>;
}

/** What the shop's own site must say, for agents to find the gateway. */
export interface SiteDetails {
  readonly config: Config;
  /** The section for its `/llms.txt`, in Markdown. */
  readonly llmsSection: string;
  /** The gateway's discovery document. */
  readonly discoveryUrl: string;
  /** The shop's web server or a Worker sends the gateway's paths on, so discovery is in place. */
  readonly isOnShopHost: boolean;
}
