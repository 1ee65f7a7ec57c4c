// Finds products, tags and brands to tick. With no script, a search sends the whole form and gets it back.

import type { Names } from "../../catalog-names.js";
import { findNames, findProducts, type ProductView } from "../../policy-products.js";
import type { MerchantServices } from "../../state.js";
import type { Element } from "../ui/components.js";
import { valueIn } from "../ui/layout.js";
import type { Group } from "./fields.js";
import type { Typed } from "./form.js";
import { Command } from "./frame.js";

export const MAX_QUERY_LENGTH = 200;
const PRODUCTS_SHOWN = { unasked: 6, found: 30 };

export interface Found extends Names {
  readonly query: string;
  readonly products: readonly ProductView[];
  readonly hasMore: boolean;
}

export async function findForPicker(services: MerchantServices, text: string): Promise<Found> {
  const query = text || undefined;
  const limit = query ? PRODUCTS_SHOWN.found : PRODUCTS_SHOWN.unasked;
  const page = valueIn(await findProducts(services, { query, limit }));
  const { tags = [], brands = [] } = valueIn(await findNames(services, { query })) ?? {};
  return {
    query: text,
    products: page?.products ?? [],
    hasMore: !!page?.next_cursor,
    tags,
    brands,
  };
}

export function SearchBox(props: { label: string; query: string; hasFocus?: boolean }): Element {
  return (
    <div class="fields">
      <input type="hidden" name="found" value={props.query} />
      <label class="wide">
        {props.label}
        <input
          type="search"
          name="find"
          value={props.query}
          maxlength={MAX_QUERY_LENGTH}
          autocomplete="off"
          autofocus={props.hasFocus}
        />
      </label>
      <Command do="find">Find</Command>
    </div>
  );
}

export function Picker(props: {
  group: Group;
  typed: Typed;
  found: Found;
  hasFocus: boolean;
}): Element {
  const { group, typed, found, hasFocus } = props;
  const choices: Record<string, { name: string; title?: string }[]> = {
    skus: found.products.map(({ sku, title }) => ({ name: sku, title })),
    tags: found.tags.map((name) => ({ name })),
    brands: found.brands.map((name) => ({ name })),
  };
  const lists = group.fields.map((field) => ({
    field,
    chosen: new Set(typed[field.key]?.split("\n")),
    options: choices[field.key.replace(/.*\./, "")] ?? [],
  }));
  const shown = lists.filter(({ options }) => options.length > 0);
  return (
    <div class="picker">
      <SearchBox label="Find products, tags and brands" query={found.query} hasFocus={hasFocus} />
      {shown.map(({ field, chosen, options }) => (
        <fieldset>
          <legend>{field.label} to add</legend>
          {options.map(({ name, title }) => (
            <label>
              <input
                type="checkbox"
                name={`pick.${field.key}`}
                value={name}
                checked={chosen.has(name)}
                disabled={chosen.has(name)}
              />
              <span>
                {title ?? name}
                {title && <small>{name}</small>}
              </span>
            </label>
          ))}
        </fieldset>
      ))}
      <p class="hint">
        {shown.length === 0
          ? "Nothing was found. You can still type names above."
          : `What you tick joins the lists above when you search again or go on.${found.hasMore ? " Search to find other products." : ""}`}
      </p>
    </div>
  );
}
