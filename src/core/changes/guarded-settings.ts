// The part of a configuration that decides who gets how much off, and so is stored and guarded.

import { policySection } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { calendarOf } from "../../config/store.js";
import { isSameJson } from "../../lib/json.js";

/** A stored format. */
export interface GuardedSettings {
  /** As written in the configuration. */
  readonly policy: unknown;
  readonly store: Pick<
    Config["store"],
    "currency" | "market" | "prices_include_tax" | "tax_rate" | "markets" | "currencies"
  >;
  readonly identity: Pick<Config["identity"], "unlisted_agents" | "min_reputation">;
  readonly ownLimits?: Config["ownLimits"];
}

export function settingsOf(config: Config): GuardedSettings {
  const { policyAsWritten, store, identity, ownLimits } = config;
  const { currency, market, prices_include_tax, tax_rate, markets, currencies } = store;
  const { unlisted_agents, min_reputation } = identity;
  return {
    policy: policyAsWritten,
    store: { currency, market, prices_include_tax, tax_rate, markets, currencies },
    identity: { unlisted_agents, min_reputation },
    ownLimits,
  };
}

/** The configuration with these settings in place of its own. */
export function overlay(config: Config, settings: GuardedSettings): Config {
  if (isSameJson(settings, settingsOf(config))) return config;
  // Named one by one, because stored JSON leaves out a setting that was not made.
  const { currency, market, prices_include_tax, tax_rate, markets, currencies } = settings.store;
  const { unlisted_agents, min_reputation } = settings.identity;
  const price_step = currency === config.store.currency ? config.store.price_step : undefined;
  return {
    ...config,
    policy: policySection(currency, calendarOf(config.store)).parse(settings.policy),
    policyAsWritten: settings.policy,
    ownLimits: settings.ownLimits,
    store: {
      ...config.store,
      currency,
      price_step,
      market,
      prices_include_tax,
      tax_rate,
      markets,
      currencies,
    },
    identity: { ...config.identity, unlisted_agents, min_reputation },
  };
}
