// The routes by which `backup`, `restore` and `move` reach a Durable Object's storage. They stand
// beside the gateway, so that they also answer for a store that has moved or cannot start.

import { type Context, Hono } from "hono";
import { z } from "zod";
import { MOVE, Move } from "../../adapters/storage/arrivals.js";
import {
  clearCopy,
  download,
  sqlOn,
  type Upload,
  upload,
} from "../../adapters/storage/copies/durable.js";
import { FORMAT, MAX_PAGE_BYTES, Page } from "../../adapters/storage/copies/pages.js";
import { putSetting, summaryIn } from "../../adapters/storage/copies/summary.js";
import { ROTATIONS, sqlSetting } from "../../adapters/storage/settings.js";
import { openDurable } from "../../adapters/storage/sqlite/durable.js";
import type { DurableStorage } from "../../adapters/storage/sqlite/durable-storage.js";
import type { StoreConfig } from "../../config/store.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { limiterInMemory } from "../../lib/rate-limiter.js";
import type { Secrets } from "../../lib/secrets.js";
import { MINUTE } from "../../lib/time.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { json, problemResponse, respond } from "../../protocol/respond.js";
import { authorise, LoginThrottle } from "../../server/merchant/auth.js";
import { type Rotations, Tokens } from "../../server/merchant/credentials.js";
import { tokenFaults } from "../../server/merchant/tokens.js";
import { addressOf, readJsonAs } from "../../server/shared/request.js";
import { consoleLog, unavailable } from "./log.js";
import { STORAGE_PATH } from "./paths.js";

/** A copy that has had no request for this long is given up. */
const IDLE_MS = 5 * MINUTE;

const SetMove = z.strictObject({ move: Move.optional() });
const BeginUpload = z.strictObject({
  format: z.literal(FORMAT, `must be ${FORMAT}. Use the release that the Worker runs`),
});
const FinishUpload = z.strictObject({ rows: z.int().min(1) });

/** One runs at a time, and a new one ends the last. Each of its requests is safe to repeat. */
interface Copy {
  readonly id: string;
  readonly pages?: Iterator<Page>;
  sent?: { readonly number: number; readonly page?: Page };
  upload?: Upload;
  isInPlace?: boolean;
}

export interface CopyHost {
  readonly storage: DurableStorage;
  readonly secrets: Secrets;
  readonly store: StoreConfig;
  /** The store has been sealed, unsealed or replaced. It must stop the gateway before it awaits. */
  restart(): Promise<void>;
}

/**
 * @route ALL /agent-offers/merchant/storage/*
 * On Workers only, what `backup`, `restore` and `move` call, with the merchant token. Use those
 * commands, in the release that the Worker runs.
 */
export function copyRoutes({ storage, secrets, store, restart }: CopyHost): Hono {
  clearCopy(storage);
  const rotations = sqlSetting<Rotations>(openDurable(storage), ROTATIONS);
  const throttle = new LoginThrottle(Date.now, limiterInMemory);
  const { pathOf } = addressOf(store);
  const sql = sqlOn(storage);
  let copy: Copy | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function end(): void {
    clearTimeout(timer);
    copy = undefined;
    clearCopy(storage);
  }

  function keep(kept: Copy): Copy {
    clearTimeout(timer);
    timer = setTimeout(end, IDLE_MS);
    copy = kept;
    return kept;
  }

  function current(c: Context): Result<Copy> {
    if (copy && copy.id === c.req.param("id")) return ok(keep(copy));
    return refuse("not_found", "A newer copy, or a restart of the Worker, has ended this one.");
  }

  const routes = new Hono({ getPath: ({ url }) => pathOf(url) }).basePath(STORAGE_PATH);
  routes.use(async (c, next) => {
    // The gateway would not start with a weak token, and these routes give away its keys.
    const [fault] = tokenFaults(secrets, store, []);
    if (fault) return unavailable(new SetupError(fault));
    const tokens = new Tokens(secrets, (await rotations.read()) ?? {}, Date.now);
    const access = authorise(tokens, throttle, "merchant", c.req.header("authorization"));
    return access.ok ? next() : problemResponse(access, { "www-authenticate": "Bearer" });
  });

  routes.get("/", () => json(summaryIn(sql)));

  routes.put("/move", async (c) => {
    const body = await readJsonAs(c, SetMove);
    if (!body.ok) return problemResponse(body);
    putSetting(sql, MOVE, body.value.move ?? null);
    await restart();
    return json({});
  });

  routes.post("/downloads", () => {
    consoleLog("info", "store_download_begun");
    const { id } = keep({ id: crypto.randomUUID(), pages: download(storage) });
    return json({ id, format: FORMAT }, 201);
  });

  routes.get("/downloads/:id/:number{[0-9]{1,9}}", (c) => {
    const found = current(c);
    if (!found.ok) return problemResponse(found);
    const { pages, sent = { number: -1 } } = found.value;
    const number = Number(c.req.param("number"));
    if (number === sent.number) return json({ page: sent.page });
    if (!pages || number !== sent.number + 1)
      return problemResponse(refuse("not_found", "Ask for the pages in order."));
    // A generator that has thrown says that it is done, so a failure must end the copy.
    copy = undefined;
    const { value: page } = pages.next();
    keep(found.value).sent = { number, page };
    return json({ page });
  });

  routes.post("/uploads", async (c) => {
    const body = await readJsonAs(c, BeginUpload);
    if (!body.ok) return problemResponse(body);
    return json({ id: keep({ id: crypto.randomUUID(), upload: upload(storage) }).id }, 201);
  });

  routes.put("/uploads/:id", async (c) => {
    const page = await readJsonAs(c, Page, MAX_PAGE_BYTES);
    if (!page.ok) return problemResponse(page);
    const found = current(c);
    if (found.ok) found.value.upload?.add(page.value);
    return respond(found.ok ? ok({}) : found);
  });

  routes.post("/uploads/:id/finish", async (c) => {
    const body = await readJsonAs(c, FinishUpload);
    if (!body.ok) return problemResponse(body);
    const found = current(c);
    if (!found.ok) return problemResponse(found);
    if (found.value.isInPlace) return json({});
    if (!found.value.upload?.putInPlace(body.value.rows))
      return problemResponse(refuse("invalid_message", "Not every row has arrived."));
    Object.assign(found.value, { upload: undefined, isInPlace: true });
    consoleLog("info", "store_replaced");
    await restart();
    return json({});
  });

  routes.delete("/:direction{downloads|uploads}/:id", (c) => {
    if (current(c).ok) end();
    return json({});
  });

  routes.notFound(() => problemResponse(refuse("not_found", "There is no such route.")));
  // The caller may read the whole store, so the cause is no secret from it.
  routes.onError((error) => {
    const code = error instanceof SetupError ? "invalid_message" : "unavailable";
    return problemResponse(refuse(code, errorText(error)));
  });
  return routes;
}
