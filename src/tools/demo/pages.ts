import { html, raw } from "hono/html";
import { PATHS } from "../../protocol/constants.js";
import type { ListedProduct } from "../../protocol/discovery.js";

const STYLE = `
body { font: 17px/1.5 system-ui, sans-serif; color: #1c2024; max-width: 44rem; margin: 0 auto; padding: 0 1rem 3rem }
header { display: flex; justify-content: space-between; padding: 1rem 0; border-bottom: 1px solid #d5d9de }
a { color: #0b57b8 } header a { font-weight: 600; text-decoration: none }
table { width: 100%; border-collapse: collapse; margin: 1rem 0 }
th, td { padding: .6rem 0; border-bottom: 1px solid #e6e8eb; text-align: left }
tr > :last-child { text-align: right } tfoot tr:last-child { font-weight: 700 }
form { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; margin: 1rem 0 }
input, button { font: inherit; padding: .4rem .8rem; border: 1px solid #7d868f; border-radius: .4rem }
input[type=number] { width: 5rem } input[name=code] { flex: 1; min-width: 15rem }
button { background: #0b57b8; border-color: #0b57b8; color: white; cursor: pointer }
[role=alert] { background: #fdecec; padding: .6rem 1rem; border-radius: .4rem }`;

type Html = ReturnType<typeof html>;

/** A cart with its prices. */
export interface Bill {
  readonly currency: string;
  readonly lines: readonly { title: string; quantity: number; amount: string }[];
  readonly discount?: string;
  readonly total: string;
  /** Why the offer code gave no discount. */
  readonly error?: string;
  readonly redemptionId?: string;
}

export function homePage(products: readonly ListedProduct[]): Html {
  const rows = products.map(
    ({ sku, title, list_price, currency }) =>
      html`<tr><td><a href="/products/${encodeURIComponent(sku)}">${title}</a></td><td>${list_price} ${currency}</td></tr>`,
  );
  return page(
    "Products",
    html`<table><tr><th>Product</th><th>Price</th></tr>${rows}</table>
      <p>Shopping agents start at <a href="${PATHS.llms}">llms.txt</a>.</p>`,
  );
}

export function productPage(product: ListedProduct): Html {
  const { sku, title, description, list_price, currency } = product;
  return page(
    title,
    html`<p>${description}</p>
      <p><strong>${list_price} ${currency}</strong></p>
      <form method="post" action="/cart">
        <input type="hidden" name="sku" value="${sku}">
        <label>Quantity <input type="number" name="quantity" value="1" min="0" max="999" required></label>
        <button>Put in cart</button>
      </form>
      <p>Shopping for someone? <a href="${PATHS.form}?sku=${encodeURIComponent(sku)}">Ask for an offer</a>.</p>`,
  );
}

export function cartPage(bill: Bill, code: string): Html {
  return page(
    "Cart",
    html`${bill.error && html`<p role="alert">${bill.error}</p>`}
      ${bill.lines.length > 0 ? billTable(bill) : html`<p>The cart is empty. <a href="/">See the products</a>.</p>`}
      <form action="/cart">
        <label for="code">Offer code</label><input id="code" name="code" value="${code}" autocomplete="off">
        <button>Apply</button>
      </form>
      ${bill.lines.length > 0 && html`<form method="post" action="/orders"><button>Pay</button> No money moves here.</form>`}`,
  );
}

export function paidPage(orderId: string, bill: Bill): Html {
  return page(
    "Paid",
    html`<p>Order <span id="order">${orderId}</span> is paid.</p>${billTable(bill)}`,
  );
}

function billTable({ lines, discount, total, currency }: Bill): Html {
  return html`<table>
    <thead><tr><th>Product</th><th>Quantity</th><th>Amount</th></tr></thead>
    <tbody>${lines.map((line) => html`<tr><td>${line.title}</td><td>${line.quantity}</td><td>${line.amount}</td></tr>`)}</tbody>
    <tfoot>
      ${discount && html`<tr><td colspan="2">Offer code</td><td>−${discount}</td></tr>`}
      <tr><td colspan="2">Total</td><td id="total">${total} ${currency}</td></tr>
    </tfoot>
  </table>`;
}

function page(title: string, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Example Appliances</title>
  <style>${raw(STYLE)}</style>
  <script src="${PATHS.root}/webmcp.js" defer></script>
</head>
<body>
  <header><a href="/">Example Appliances</a><a href="/cart">Cart</a></header>
  <main><h1>${title}</h1>${body}</main>
</body>
</html>`;
}
