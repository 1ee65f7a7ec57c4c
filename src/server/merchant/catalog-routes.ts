import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Config } from "../../config/schema.js";
import { FILE_LIMITS, MAX_NOTES } from "../../core/catalog/catalog.js";
import {
  batchTooLarge,
  type CatalogStore,
  LIMIT_FIELDS,
  MAX_BATCH,
} from "../../core/catalog/catalog-store.js";
import { wireProduct, wireSummary } from "../../core/catalog/wire.js";
import { type Clock, timestamp } from "../../lib/time.js";
import { Currency, identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { json, problemResponse, respond } from "../../protocol/respond.js";
import { readJson } from "../shared/request.js";

const MAX_BATCH_BYTES = 8 * 1024 * 1024;

const Begin = z.strictObject({ source: identifier(255), currency: Currency });

const Activate = z.strictObject({
  products: z.int().min(1).max(FILE_LIMITS.rows),
  limits: z.array(z.enum(LIMIT_FIELDS)).max(LIMIT_FIELDS.length).optional(),
  notes: z.array(z.string().max(MAX_NOTES.length)).max(MAX_NOTES.count).optional(),
});

/** Loads a catalog in batches. It belongs behind the merchant's token. */
export function catalogRoutes(options: { store: CatalogStore; config: Config; now: Clock }): Hono {
  const { store, config, now } = options;
  const { currency } = config.store;
  const Batch = z.strictObject({ products: z.array(wireProduct(currency)) });
  const routes = new Hono();

  routes.get("/", async () => {
    const { last, failed } = await store.status();
    return json({
      currency,
      last_import: last && wireSummary(last),
      failed_import: failed && { ...failed, at: timestamp(failed.at) },
    });
  });

  routes.post("/imports", async (c) => {
    const body = await bodyOf(c, Begin);
    if (!body.ok) return problemResponse(body);
    if (body.value.currency !== currency) {
      const detail = `This store sells in ${currency}, not ${body.value.currency}.`;
      return problemResponse(refuse("unsupported_currency", detail));
    }
    return json({ import_id: await store.begin(body.value.source) }, 201);
  });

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

  routes.post("/imports/:id/activate", async (c) => {
    const body = await bodyOf(c, Activate);
    if (!body.ok) return problemResponse(body);
    const summary = await store.activate(c.req.param("id"), { ...body.value, now: now() });
    return respond(summary.ok ? ok(wireSummary(summary.value)) : summary);
  });

  return routes;
}

async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<Result<T>> {
  const body = await readJson(c);
  return body.ok ? parseInput(schema, body.value) : body;
}
