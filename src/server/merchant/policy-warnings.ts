// A preview's warnings, for a catalog that is seen once and may be too large to keep.

import type { Rule } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import type { Product } from "../../core/catalog/catalog.js";
import { ownLimitsOver } from "../../core/catalog/own-limits.js";
import { type PolicyRow, policyTable } from "../../core/pricing/policy-table.js";
import { foldBrand, foldTag, productTest } from "../../core/pricing/rules.js";
import {
  policyWarnings,
  productWarnings,
  unknownNames,
  unusedRules,
} from "../../core/pricing/warnings.js";
import type { Instant } from "../../lib/time.js";

/** The most products whose limits are each looked at: a whole catalog, or else the edited ones. */
const MAX_WARNED_OF = 500;

export class PreviewWarnings {
  readonly #after: Config;
  readonly #now: Instant;
  readonly #isEdited: (product: Product) => boolean;
  readonly #isFirstWithName: (product: Product) => boolean;
  /** The rules that no product has fitted so far. */
  readonly #unfitted: Map<Rule, ReturnType<typeof productTest>>;
  readonly #first: Product[] = [];
  readonly #edited: Product[] = [];
  readonly #named: { product: Product }[] = [];
  #dated: Product | undefined;

  constructor(before: Config, after: Config, now: Instant) {
    const [ownBefore, ownAfter] = [ownLimitsOver(before), ownLimitsOver(after)];
    this.#after = after;
    this.#now = now;
    this.#isEdited = (product) => {
      const [was, is] = [ownBefore(product), ownAfter(product)];
      return was.cost !== is.cost || was.floor !== is.floor;
    };
    this.#isFirstWithName = nameSpotter(after);
    this.#unfitted = new Map(after.policy.rules.map((rule) => [rule, productTest(rule.when)]));
  }

  add(product: Product): void {
    if (this.#first.length <= MAX_WARNED_OF) this.#first.push(product);
    if (this.#edited.length < MAX_WARNED_OF && this.#isEdited(product)) this.#edited.push(product);
    if (this.#isFirstWithName(product)) this.#named.push({ product });
    if (product.stockedAt) this.#dated = product;
    for (const [rule, fits] of this.#unfitted)
      if (fits(product, this.#now)) this.#unfitted.delete(rule);
  }

  list(storeSecret: Uint8Array): string[] {
    const [config, now] = [this.#after, this.#now];
    const rowsOf = (products: Product[]): PolicyRow[] =>
      products.map(ownLimitsOver(config)).map(policyTable(config, storeSecret, now));
    if (this.#first.length <= MAX_WARNED_OF)
      return policyWarnings(config, rowsOf(this.#first), now);
    const unfitted = { ...config, policy: { ...config.policy, rules: [...this.#unfitted.keys()] } };
    return [
      ...policyWarnings(config, [], now),
      ...unusedRules(unfitted, rowsOf(this.#dated ? [this.#dated] : []), now),
      ...unknownNames(config, this.#named),
      ...productWarnings(rowsOf(this.#edited)),
    ];
  }
}

/** Picks out one product for each name in the policy, which is enough to tell the misspelt ones. */
function nameSpotter({ policy }: Config): (product: Product) => boolean {
  const selections = [
    policy.exclude,
    ...[...policy.rules, ...policy.perks].map(({ when }) => when),
  ];
  const skus = new Set(selections.flatMap((each) => each.skus ?? []));
  const tags = new Set(selections.flatMap((each) => each.tags ?? []).map(foldTag));
  const brands = new Set(selections.flatMap((each) => each.brands ?? []).map(foldBrand));
  return (product) => {
    const unseen = skus.size + tags.size + brands.size;
    skus.delete(product.sku);
    if (tags.size > 0) for (const tag of product.tags ?? []) tags.delete(foldTag(tag));
    if (brands.size > 0) brands.delete(foldBrand(product.brand ?? ""));
    return skus.size + tags.size + brands.size < unseen;
  };
}
