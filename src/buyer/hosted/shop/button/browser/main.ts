// The "Make an offer" button. It is a plain link to the agent's own page, so it needs no frame, no
// cookie and no storage on the shop's.

/** Where Shopify's themes, WooCommerce and a plain form keep the variant that is chosen. */
const VARIANT_FIELDS = 'form[action*="/cart/add"] [name=id], [name=variation_id], [name=sku]';
/** Themes change a field by script, without an event that a listener would hear. */
const CHECK_MS = 300;
/** With `:where`, any rule of the shop's own wins. */
const STYLE = `:where(.agent-offers-button){display:inline-block;box-sizing:border-box;min-height:44px;margin:8px 0;padding:10px 20px;border:1px solid;border-radius:6px;color:inherit;font:inherit;text-align:center;text-decoration:none}`;

type Field = HTMLInputElement | HTMLSelectElement;

const script = document.currentScript as HTMLScriptElement;
/** The usual tag adds this script inside itself after `load`, which a slow agent would hold up. */
const tag = script.parentElement instanceof HTMLScriptElement ? script.parentElement : script;
const agent = new URL(script.src).origin;
const link = document.createElement("a");
const answers = new Map<string, Promise<boolean>>();
let shown: string | undefined;

/** The nearest such field to the tag. Of radio buttons, the one that is checked. */
function nearest(selector: string): Field | undefined {
  for (let scope = tag.parentElement; scope; scope = scope.parentElement) {
    const fields = [...scope.querySelectorAll<Field>(selector)];
    const chosen = fields.find((field) => field.type !== "radio" || field.matches(":checked"));
    if (fields.length > 0) return chosen;
  }
  return undefined;
}

/** Empty while no variant is chosen, since the button must never lead to another than that. */
function chosenSku(): string {
  const { sku, variants, field: selector } = tag.dataset;
  const field = nearest(selector ?? VARIANT_FIELDS);
  if (variants) {
    const id = field?.value ?? new URLSearchParams(location.search).get("variant");
    return id === null ? (sku ?? "") : String(JSON.parse(variants)[id] ?? "");
  }
  if (field?.name === "variation_id") return wooCommerceSku(field);
  return field && (selector || !sku) ? field.value : (sku ?? "");
}

/** The gateway names a variation by its id if it has no SKU but its parent's. */
function wooCommerceSku({ value: id, form }: Field): string {
  if (!Number(id)) return "";
  const listed = JSON.parse(form?.dataset.product_variations ?? "false") || [];
  const variation = listed.find((each: { variation_id: number }) => `${each.variation_id}` === id);
  // With many variations the form lists none, and the page shows the chosen one's SKU.
  const own =
    variation?.sku ?? form?.closest(".product")?.querySelector(".sku")?.textContent?.trim();
  return own && own !== tag.dataset.sku ? own : `id:${id}`;
}

function queryFor(product: Record<string, string>): URLSearchParams {
  const { currency, market } = tag.dataset;
  return new URLSearchParams({
    ...product,
    ...(currency && { currency }),
    ...(market && { market }),
  });
}

function takesOffers(sku: string): Promise<boolean> {
  const answer =
    answers.get(sku) ??
    fetch(`${agent}/button.json?${queryFor({ sku })}`, {
      credentials: "omit",
      signal: AbortSignal.timeout(10_000),
    })
      .then((response) => response.json())
      .then(({ show }) => show === true)
      .catch(() => false);
  answers.set(sku, answer);
  return answer;
}

async function update(): Promise<void> {
  const sku = chosenSku();
  const quantity = nearest("[name=quantity]")?.value ?? "1";
  link.href = `${agent}/offer?${queryFor({ sku, quantity })}`;
  if (sku === shown) return;
  shown = sku;
  const show = sku !== "" && (await takesOffers(sku));
  if (sku !== shown) return;
  // A shop's own rule for `display` would beat the attribute `hidden`.
  if (show) tag.after(link);
  else link.remove();
}

function start(): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  link.className = `agent-offers-button ${tag.dataset.class ?? ""}`.trim();
  link.textContent = tag.dataset.label ?? "Make an offer";
  link.rel = "nofollow";
  link.addEventListener("click", update);
  void follow();
}

/** Ends when the tag leaves the page, or at a fault in its attributes, which is reported once. */
async function follow(): Promise<void> {
  try {
    while (tag.isConnected) {
      await update();
      await new Promise((resolve) => setTimeout(resolve, CHECK_MS));
    }
  } finally {
    link.remove();
  }
}

// It does nothing until the page has loaded all that is its own.
if (document.readyState === "complete") start();
else addEventListener("load", start);
