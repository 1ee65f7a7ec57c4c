// The merchant's own costs and floors, a page of products at a time.

import { missingTaxSetting } from "../../../../config/tax.js";
import type { ProductEdit } from "../../policy-edits.js";
import type { ProductsView, ProductView } from "../../policy-products.js";
import type { MerchantServices } from "../../state.js";
import type { Element } from "../ui/components.js";
import { moneyIn, plural } from "../ui/format.js";
import type { Fields } from "../ui/site.js";
import type { Draft } from "./draft.js";
import type { Faults } from "./form.js";
import {
  Command,
  DraftForm,
  type EditorProps,
  localeOf,
  OnEnter,
  ProductName,
  Tabs,
} from "./frame.js";
import { FaultList, Input } from "./inputs.js";
import { AMOUNT, type Locale } from "./kinds.js";
import { SearchBox } from "./picker.js";

const LABELS = { cost: "Your cost", floor: "Your floor" };
type Limit = keyof typeof LABELS;
/** A field is named such as `floor:V15`. */
const FIELD_NAME = /^(cost|floor):(.+)$/s;

/** The draft with the amounts that differ from its version's. An emptied field goes back to the catalog's. */
export function applyAmounts(
  { config }: MerchantServices,
  draft: Draft,
  sent: URLSearchParams,
  locale: Locale,
): { draft: Draft; faults: Faults } {
  const saved = new Map(draft.base.products.map((each) => [each.sku, each]));
  const edits = new Map(draft.edit.products?.map((each) => [each.sku, each]));
  const faults = new Map<string, string>();
  for (const [name, typed] of sent) {
    const [, limit, sku] = FIELD_NAME.exec(name) ?? [];
    if (!sku || (limit !== "cost" && limit !== "floor")) continue;
    const reading = typed.trim() ? AMOUNT.read(typed, locale) : { value: null };
    const value = "value" in reading ? (reading.value as string | null) : null;
    const isSame = value === (saved.get(sku)?.[limit] ?? null);
    if ("fault" in reading) faults.set(name, reading.fault);
    else if (value && Number(value) === 0)
      faults.set(name, "must be above zero. Empty it to use the catalog's");
    else if (value && !isSame && limit === "cost" && missingTaxSetting(config.store))
      faults.set(name, `needs ${missingTaxSetting(config.store)}`);
    else edits.set(sku, { ...edits.get(sku), sku, [limit]: isSame ? undefined : value });
  }
  const isEdited = ({ cost, floor }: ProductEdit): boolean =>
    cost !== undefined || floor !== undefined;
  const products = [...edits.values()].filter(isEdited);
  const edit = { ...draft.edit, products: products.length > 0 ? products : undefined };
  return { draft: { ...draft, edit }, faults };
}

interface Props extends EditorProps {
  readonly page: ProductsView;
  readonly search: Fields;
  readonly faults: Faults;
  /** The form that had the faults. */
  readonly sent?: URLSearchParams;
  readonly includesTax: boolean;
}

export function ProductsForm(props: Props): Element {
  const { visit, draft, page, search, faults, includesTax } = props;
  const listed = [...faults].map(([key, fault]) => {
    const [, limit = "", sku] = FIELD_NAME.exec(key) ?? [];
    return { key, text: `The ${limit} of ${sku} ${fault}.` };
  });
  const unsaved = draft.edit.products?.length ?? 0;
  return (
    <>
      <h1>Costs and floors</h1>
      <Tabs visit={visit} current="Costs and floors" />
      <FaultList faults={listed} />
      <DraftForm
        visit={visit}
        draft={draft}
        fields={{ part: "products", cursor: search.cursor, own: search.own }}
      >
        <OnEnter />
        <section class="card">
          <h2>{search.own ? "The products that you have set" : "Your products"}</h2>
          <p class="hint">
            What you set here takes the place of the catalog's, and no import or sync changes it. A
            cost is before tax. A floor is the lowest price at which you will sell,{" "}
            {includesTax ? "with" : "before"} tax.
          </p>
          <SearchBox label="Find a product" query={search.query ?? ""} />
          {page.products.length === 0 ? (
            <p class="empty">No product was found.</p>
          ) : (
            <ul class="entries">
              {page.products.map((product) => (
                <Row {...props} product={product} />
              ))}
            </ul>
          )}
          <div class="commands">
            {(search.cursor || search.own) && <Command do="page:">All products</Command>}
            {!search.own && draft.base.products.length > 0 && (
              <Command do="own">Only those that you have set</Command>
            )}
            {draft.base.products.length > 0 && (
              <a class="button" href={visit.href("/policy/export", { format: "csv" })}>
                Export those that are saved
              </a>
            )}
            {page.next_cursor && <Command do={`page:${page.next_cursor}`}>Next page</Command>}
          </div>
        </section>
        {unsaved > 0 && (
          <p class="caution">Your changes to {plural(unsaved, "product")} are not saved yet.</p>
        )}
        <div class="commands">
          <Command do="preview" class="primary">
            See what it changes
          </Command>
        </div>
      </DraftForm>
    </>
  );
}

function Row(props: Props & { product: ProductView }): Element {
  const { product, page, draft, faults, sent } = props;
  const { sku, price, catalog } = product;
  const money = moneyIn(page.currency);
  const edit = draft.edit.products?.find((each) => each.sku === sku);
  const saved = draft.base.products.find((each) => each.sku === sku);
  const input = (limit: Limit): Element => {
    const key = `${limit}:${sku}`;
    const hint = `In the catalog: ${catalog[limit] ? money(catalog[limit]) : "none"}`;
    const amount = edit?.[limit] === undefined ? saved?.[limit] : edit[limit];
    const text = faults.has(key) ? sent?.get(key) : amount;
    const field = { key, label: LABELS[limit], kind: AMOUNT, hint };
    return (
      <Input
        field={field}
        text={String(text ?? "")}
        fault={faults.get(key)}
        locale={localeOf(props)}
        within={sku}
      />
    );
  };
  return (
    <li class="product">
      <div>
        <ProductName {...product} />
        {price && <small>Regular price {money(price)}</small>}
      </div>
      {input("cost")}
      {input("floor")}
    </li>
  );
}
