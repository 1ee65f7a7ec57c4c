import { html, raw } from "hono/html";
import type { StoreConfig } from "../../config/store.js";
import { PATHS } from "../../protocol/constants.js";
import type { ListedProduct } from "../../protocol/discovery.js";
import { formatMoney, moneyText } from "../../protocol/money.js";
import type { Bill } from "./checkout.js";

const STYLE = `
body { font: 17px/1.5 system-ui, sans-serif; color: #1c2024; max-width: 44rem; margin: 0 auto; padding: 0 1rem 3rem }
header { display: flex; justify-content: space-between; padding: 1rem 0; border-bottom: 1px solid #d5d9de }
a { color: #0b57b8 } header a { font-weight: 600; text-decoration: none }
table { width: 100%; border-collapse: collapse; margin: 1rem 0 }
th, td { padding: .6rem .5rem .6rem 0; border-bottom: 1px solid #e6e8eb; text-align: left }
tr > :last-child { text-align: right; white-space: nowrap } tfoot tr:last-child { font-weight: 700 }
.row { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; margin: 1rem 0 }
input, button { font: inherit; padding: .4rem .8rem; border: 1px solid #7d868f; border-radius: .4rem }
input[type=number] { width: 3.5rem } input[name=code] { flex: 1; min-width: 15rem }
button { background: #0b57b8; border-color: #0b57b8; color: white; cursor: pointer }
button.plain { background: none; color: #0b57b8 } td button { border: 0; padding: .4rem 0; text-decoration: underline }
[role=alert] { background: #fdecec; padding: .6rem 1rem; border-radius: .4rem }`;

type Html = ReturnType<typeof html>;

export const MAX_QUANTITY = 9999;

interface ShopPages {
  home(products: readonly ListedProduct[]): Html;
  product(product: ListedProduct): Html;
  cart(bill: Bill, code: string): Html;
  paid(orderId: string, bill: Bill): Html;
}

export function shopPages({ name: shop, agent_url }: StoreConfig): ShopPages {
  return {
    home: (products) => page(shop, "Products", productList(products)),
    product: (product) => page(shop, product.title, productDetails(product, agent_url)),
    cart: (bill, code) => page(shop, "Cart", cartForm(bill, code)),
    paid: (orderId, bill) =>
      page(
        shop,
        "Paid",
        html`<p>Order <span id="order">${orderId}</span> is paid.</p>
          ${billTable(bill, ({ quantity }) => html`${quantity}`)}`,
      ),
  };
}

function productList(products: readonly ListedProduct[]): Html {
  const rows = products.map(
    ({ sku, title, list_price, currency }) =>
      html`<tr><td><a href="/products/${encodeURIComponent(sku)}">${title}</a></td><td>${list_price} ${currency}</td></tr>`,
  );
  return html`<table><tr><th>Product</th><th>Price</th></tr>${rows}</table>
    <p>Shopping agents start at <a href="${PATHS.llms}">llms.txt</a>.</p>`;
}

/** The tag that docs/merchants/button.md gives. The agent's address is the demo's own. */
function buttonTag(agent: string, sku: string): Html {
  return html`<script data-sku="${sku}">{
      const tag = document.currentScript, script = document.createElement("script");
      script.src = "${agent}/button.js";
      document.readyState == "complete" ? tag.append(script) : addEventListener("load", () => tag.append(script));
    }</script>`;
}

function productDetails(
  { sku, description, list_price, currency }: ListedProduct,
  agent?: string,
): Html {
  return html`<p>${description}</p>
    <p><strong>${list_price} ${currency}</strong></p>
    <form method="post" action="/cart" class="row">
      <input type="hidden" name="sku" value="${sku}">
      <label>Quantity <input type="number" name="quantity" value="1" min="1" max="${MAX_QUANTITY}" required></label>
      <button>Put in cart</button>
    </form>
    ${agent && buttonTag(agent, sku)}
    <p>Are you an agent that signs its requests? <a href="${PATHS.form}?sku=${encodeURIComponent(sku)}">Ask for an offer</a>.</p>`;
}

/** One form, so that Pay sees a code or a quantity that was typed and not applied. */
function cartForm(bill: Bill, code: string): Html {
  const faults = bill.faults.map((fault) => html`<p role="alert">${fault}</p>`);
  if (bill.lines.length === 0)
    return html`${faults}<p>The cart is empty. <a href="/">See the products</a>.</p>`;
  const editor = ({ sku, title, quantity }: Bill["lines"][number]): Html =>
    html`<input type="hidden" name="sku" value="${sku}">
      <input type="number" name="quantity" value="${quantity}" min="0" max="${MAX_QUANTITY}" required aria-label="Quantity of ${title}">
      <button class="plain" name="remove" value="${sku}" formnovalidate aria-label="Remove ${title}">Remove</button>`;
  // Enter presses a form's first button, which must not be Remove.
  return html`${faults}
    <form method="post" action="/cart">
      <button hidden></button>
      <input type="hidden" name="order" value="${crypto.randomUUID()}">
      <input type="hidden" name="shown" value="${bill.total}">
      ${billTable(bill, editor)}
      <p class="row">
        <label for="code">Offer code</label><input id="code" name="code" value="${code}" autocomplete="off">
        <button class="plain">Update</button>
      </p>
      <p class="row"><button formaction="/orders">Pay</button> No money moves here.</p>
    </form>`;
}

function billTable(bill: Bill, quantityOf: (line: Bill["lines"][number]) => Html): Html {
  const { lines, redemption, total, currency } = bill;
  const rows = lines.map(
    (line) =>
      html`<tr><td>${line.title}</td><td>${quantityOf(line)}</td><td>${formatMoney(line.unitPrice * line.quantity, currency)}</td></tr>`,
  );
  const footer = (name: string, value: string): Html =>
    html`<tr><td colspan="2">${name}</td><td>${value}</td></tr>`;
  return html`<table>
    <thead><tr><th>Product</th><th>Quantity</th><th>Amount</th></tr></thead>
    <tbody>${rows}</tbody>
    <tfoot>
      ${redemption?.perks.map(({ description }) => footer(description, "Included"))}
      ${redemption && footer("Offer code", `−${redemption.discount}`)}
      <tr><td colspan="2">Total</td><td id="total">${moneyText(total, currency)}</td></tr>
    </tfoot>
  </table>`;
}

function page(shop: string, title: string, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · ${shop}</title>
  <style>${raw(STYLE)}</style>
  <script src="${PATHS.root}/webmcp.js" defer></script>
</head>
<body>
  <header><a href="/">${shop}</a><a href="/cart">Cart</a></header>
  <main><h1>${title}</h1>${body}</main>
</body>
</html>`;
}
