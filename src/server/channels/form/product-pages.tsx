import type { JSX } from "hono/jsx/jsx-runtime";
import { currenciesOfStore, storeFor } from "../../../config/currencies.js";
import { publicUrl, type StoreConfig } from "../../../config/store.js";
import { LIMITS, PATHS } from "../../../protocol/constants.js";
import type { CatalogPage, ListedProduct } from "../../../protocol/discovery.js";
import { HOW_TO_GET_OFFERS, priceText, productUrl, taxNote } from "../wording.js";
import { Field, linksFor, Page } from "./layout.js";
import { NeededByField, ReferenceField } from "./terms.js";

interface SearchProps {
  readonly store: StoreConfig;
  readonly query: string | undefined;
  readonly currency: string | undefined;
  readonly page: CatalogPage;
}

export function SearchPage({ store, query, currency, page }: SearchProps): JSX.Element {
  const links = linksFor(store);
  const next = new URLSearchParams({ query: query ?? "", cursor: page.next_cursor ?? "" });
  if (currency) next.set("currency", currency);
  return (
    <Page store={store} title="Choose a product">
      <form class="card" action={links.home}>
        <Field
          name="query"
          label="Product"
          type="search"
          value={query}
          maxlength={LIMITS.queryLength}
        />
        {store.currencies && (
          <label>
            Currency
            <select name="currency">
              {currenciesOfStore(store).map((code) => (
                <option selected={code === currency}>{code}</option>
              ))}
            </select>
          </label>
        )}
        <button type="submit">Search</button>
      </form>
      <section>
        <h2>List prices</h2>
        {page.products.length === 0 && (
          <p>{page.next_cursor ? "The search is not finished." : "No product matches."}</p>
        )}
        <ul class="products">
          {page.products.map(({ sku, title, list_price, currency, available }) => (
            <li>
              <a href={links.product(sku, currency)}>{title}</a>
              <span>{available ? priceText(list_price, currency) : "Not available"}</span>
            </li>
          ))}
        </ul>
        {page.next_cursor && <a href={`${links.home}?${next}`}>More products</a>}
      </section>
    </Page>
  );
}

interface ProductProps {
  readonly store: StoreConfig;
  readonly product: ListedProduct;
  readonly alert?: string;
  readonly children: JSX.Element;
}

export function ProductPage({ store, product, alert, children }: ProductProps): JSX.Element {
  const others = currenciesOfStore(store).filter((code) => code !== product.currency);
  return (
    <Page store={store} title={product.title} alert={alert}>
      <section>
        <h2>List price</h2>
        <p class="price">{priceText(product.list_price, product.currency)}</p>
        <p class="quiet">
          For one unit of SKU {product.sku}. {taxNote(product.tax)}
        </p>
        {others.length > 0 && (
          <p class="quiet">
            Look for its price in
            {others.map((code, index) => (
              <>
                {index > 0 ? ", " : " "}
                <a href={linksFor(store).product(product.sku, code)}>{code}</a>
              </>
            ))}
            .
          </p>
        )}
        {product.available ? (
          <a href={productUrl(store, product)}>Buy at the list price</a>
        ) : (
          <p>This product is not available at present.</p>
        )}
      </section>
      {product.available && children}
    </Page>
  );
}

/** For a visit with no signature at all, which is most likely a person's. */
export function ForPeople({
  store,
  product,
}: Pick<ProductProps, "store" | "product">): JSX.Element {
  const { sku, title, currency } = product;
  const isOther = currency !== store.currency;
  const wanted = new URLSearchParams(isOther ? { sku, currency } : { sku });
  return (
    <section>
      <h2>How to get an offer</h2>
      {store.agent_url ? (
        <>
          <p>Name your price, and the store answers at once. You need no account.</p>
          <a class="button" href={`${store.agent_url}/offer?${wanted}`}>
            Make an offer
          </a>
        </>
      ) : (
        <>
          <p>
            This store makes offers only to shopping assistants. If yours can haggle with stores,
            give it this request. Otherwise, the list price applies.
          </p>
          <p class="request">
            Get me an offer{isOther && ` in ${currency}`} on {title} (SKU {sku}) at{" "}
            {publicUrl(store)}
          </p>
        </>
      )}
      <details class="quiet">
        <summary>For agents and their makers</summary>
        <p>
          This visit is not signed. <HowToSign store={store} />
        </p>
      </details>
    </section>
  );
}

export function NoOffer({ store, why }: { store: StoreConfig; why: string }): JSX.Element {
  return (
    <section>
      <h2>How to get an offer</h2>
      <p>{why}</p>
      <p>
        <HowToSign store={store} />
      </p>
    </section>
  );
}

function HowToSign({ store }: { store: StoreConfig }): JSX.Element {
  return (
    <>
      {HOW_TO_GET_OFFERS} The{" "}
      <a href={publicUrl(store) + PATHS.discovery}>store's discovery document</a> says what a
      signature must cover.
    </>
  );
}

interface AskProps {
  readonly store: StoreConfig;
  readonly sku: string;
  readonly currency: string;
  /** New for each page and part of the message id, so that sending the form twice makes one offer. */
  readonly token: string;
  /** What was sent before, if it has to be corrected. */
  readonly sent?: URLSearchParams;
}

export function AskForm({ store, sku, currency, token, sent }: AskProps): JSX.Element {
  return (
    <form class="card" method="post" action={linksFor(store).home}>
      <h2>Ask for an offer</h2>
      <input type="hidden" name="sku" value={sku} />
      {currency !== store.currency && <input type="hidden" name="currency" value={currency} />}
      <input type="hidden" name="token" value={token} />
      <div class="fields">
        <Field
          name="quantity"
          label="Quantity"
          type="number"
          min={1}
          max={LIMITS.unitsPerLine}
          value={sent?.get("quantity") ?? "1"}
          required
        />
        <label>
          Buyer
          <select name="buyer_type">
            <option value="consumer">Consumer</option>
            <option value="business" selected={sent?.get("buyer_type") === "business"}>
              Business
            </option>
          </select>
        </label>
        <Field
          name="market"
          label="Market"
          hint="such as DE or US-NY"
          maxlength={6}
          value={sent?.get("market") ?? storeFor(store, currency)?.market}
        />
        <NeededByField sent={sent} />
        <ReferenceField value={sent?.get("reference")} />
      </div>
      <button type="submit">Ask for an offer</button>
      <p class="quiet">Asking commits the buyer to nothing.</p>
    </form>
  );
}
