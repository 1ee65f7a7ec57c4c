// The merchant API's routes under /catalog.

import { Hono } from "hono";
import { z } from "zod";
import { FILE_LIMITS, MAX_NOTES } from "../../core/catalog/catalog.js";
import { batchTooLarge, LIMIT_FIELDS, MAX_BATCH } from "../../core/catalog/catalog-store.js";
import { wireProduct, wireSummary } from "../../core/catalog/wire.js";
import { Currency, identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Problem, refuse } from "../../protocol/problems.js";
import { json, problemResponse, respond } from "../../protocol/respond.js";
import { readJson, readJsonAs } from "../shared/request.js";
import { importStatus } from "./health.js";
import type { MerchantServices } from "./state.js";

const MAX_BATCH_BYTES = 8 * 1024 * 1024;

const BeginImport = z.strictObject({ source: identifier(255), currency: Currency });

const ActivateImport = z.strictObject({
  products: z.int().min(1).max(FILE_LIMITS.rows),
  limits: z.array(z.enum(LIMIT_FIELDS)).max(LIMIT_FIELDS.length).optional(),
  notes: z.array(z.string().max(MAX_NOTES.length)).max(MAX_NOTES.count).optional(),
});

/** Loads a catalog in batches. */
export function catalogRoutes({ catalogStore: store, config, now, log }: MerchantServices): Hono {
  const { currency, prices_include_tax = false, currencies } = config.store;
  const others = Object.entries(currencies ?? {});
  const other_currencies =
    currencies &&
    Object.fromEntries(
      others.map(([code, own]) => [code, { prices_include_tax: own.prices_include_tax ?? false }]),
    );
  const Product = wireProduct(
    currency,
    others.map(([code]) => code),
  );
  const Batch = z.strictObject({ products: z.array(Product) });
  const routes = new Hono();

  // The sender is often a script whose output nobody reads, so the merchant is told of a refusal too.
  routes.use("/imports/*", async (c, next) => {
    await next();
    if (![400, 413, 422].includes(c.res.status)) return;
    const { detail: cause } = (await c.res.clone().json()) as Problem;
    log("error", "catalog_refused", { cause });
    await store.recordFailure({ at: now(), source: "the merchant API", cause });
  });

  /**
   * @route GET /agent-offers/merchant/catalog
   * Gives the store's `currency`, `prices_include_tax` and `other_currencies`, and its
   * `last_import` and `failed_import`.
   */
  routes.get("/", async () =>
    json({ currency, prices_include_tax, other_currencies, ...(await importStatus(store)) }),
  );

  /**
   * @route POST /agent-offers/merchant/catalog/imports
   * Begins an import, and answers 201 `{import_id}`. It abandons an unfinished one, which then gets
   * 409 `import_conflict`. Each step is safe to repeat.
   */
  routes.post("/imports", async (c) => {
    const body = await readJsonAs(c, BeginImport);
    if (!body.ok) return problemResponse(body);
    if (body.value.currency !== currency) {
      const detail = `This store sells in ${currency}, not ${body.value.currency}.`;
      return problemResponse(refuse("unsupported_currency", detail));
    }
    return json({ import_id: await store.begin(body.value.source) }, 201);
  });

  /**
   * @route PUT /agent-offers/merchant/catalog/imports/:id/batches/:batch
   * Takes a numbered batch of at most 2,000 products, in 8 MiB, and answers `{products}`, their
   * count. The fields mean what they do in a catalog file. `shop_sku` is a SKU that several
   * products share, which rules match too. A product's variants have one `family`. `prices` has a
   * `price` and perhaps a `sale` under the code of each other currency.
   */
  routes.put("/imports/:id/batches/:batch{[0-9]{1,6}}", async (c) => {
    const body = await readJson(c, MAX_BATCH_BYTES);
    if (!body.ok) return problemResponse(body);
    // Counted before each is checked, so that a huge list is refused quickly.
    const { products } = (body.value ?? {}) as { products?: unknown };
    if (Array.isArray(products) && products.length > MAX_BATCH)
      return problemResponse(batchTooLarge());
    const batch = parseInput(Batch, body.value);
    if (!batch.ok) return problemResponse(batch);
    const { id, batch: number } = c.req.param();
    const staged = await store.stage(id, Number(number), batch.value.products);
    return respond(staged.ok ? ok({ products: batch.value.products.length }) : staged);
  });

  /**
   * @route POST /agent-offers/merchant/catalog/imports/:id/activate
   * Puts the import in force, and removes every product that was not sent. `products` is how many
   * were sent in all, and `limits` which kinds any of them has. It is refused if the count differs,
   * or a SKU came twice. It answers `{at, source, products, added, changed, removed}`, with
   * `held: {id, summary, products}` if a part waits for you.
   */
  routes.post("/imports/:id/activate", async (c) => {
    const body = await readJsonAs(c, ActivateImport);
    if (!body.ok) return problemResponse(body);
    const summary = await store.activate(c.req.param("id"), { ...body.value, now: now() });
    return respond(summary.ok ? ok(wireSummary(summary.value)) : summary);
  });

  return routes;
}
