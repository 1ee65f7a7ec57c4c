import { type Context, type Handler, Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import { FILE_LIMITS, MAX_NOTES } from "../../core/catalog/catalog.js";
import { batchTooLarge, LIMIT_FIELDS, MAX_BATCH } from "../../core/catalog/catalog-store.js";
import { wireProduct, wireSummary } from "../../core/catalog/wire.js";
import { createRedemptions } from "../../core/negotiation/redemptions.js";
import { type OrderReport, orderIntake, type RefundReport } from "../../core/orders/wire.js";
import { PATHS } from "../../protocol/constants.js";
import { Currency, identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Problem, type Result, refuse } from "../../protocol/problems.js";
import type { RedemptionRequest } from "../../protocol/redemptions.js";
import { json, problemResponse, respond } from "../../protocol/respond.js";
import { parseJson, readBody, readJson } from "../shared/request.js";
import {
  block,
  listBlocked,
  listReputations,
  pause,
  setBlocked,
  setPaused,
  showAgent,
} from "./agents.js";
import { authorise, signInLink } from "./auth.js";
import { settleChange } from "./changes.js";
import { checklist } from "./checklist.js";
import { exportNegotiations } from "./export.js";
import { dismissJob, healthOrCause, importStatus, retryJob } from "./health.js";
import { showImpact } from "./impact.js";
import { queryOf } from "./inputs.js";
import { listSeen } from "./known-agents.js";
import { resetLearning, setFrozen, showLearning } from "./learning.js";
import { enrolLiveCheck, withdrawLiveCheck } from "./live-checks.js";
import { listNegotiations, showNegotiation } from "./negotiations.js";
import { setNotices, showNotices, testNotices } from "./notices.js";
import { importOrders } from "./orders.js";
import { overview, rebuildReports } from "./overview.js";
import { showPolicy, tryBasket } from "./policy.js";
import { MAX_EDIT_BYTES, savePolicy } from "./policy-edits.js";
import { exportPolicy, listVersions, showHeldPolicy, showVersion } from "./policy-history.js";
import { previewPolicy } from "./policy-preview.js";
import { findNames, findProducts } from "./policy-products.js";
import { approveReview, declineReview, listReviews, showReview } from "./reviews.js";
import { rotateProofKey, rotateToken } from "./rotation.js";
import type { MerchantServices } from "./state.js";
import type { TokenOwner } from "./tokens.js";
import { withdrawOffers } from "./withdrawals.js";

const MAX_BATCH_BYTES = 8 * 1024 * 1024;
const MAX_ORDER_BYTES = 1024 * 1024;

const NoInput = z.strictObject({});

const BeginImport = z.strictObject({ source: identifier(255), currency: Currency });

const ActivateImport = z.strictObject({
  products: z.int().min(1).max(FILE_LIMITS.rows),
  limits: z.array(z.enum(LIMIT_FIELDS)).max(LIMIT_FIELDS.length).optional(),
  notes: z.array(z.string().max(MAX_NOTES.length)).max(MAX_NOTES.count).optional(),
});

type Operation = (input: unknown, c: Context) => Promise<Result<unknown>>;

/** The shop's own API, behind its bearer tokens. The console calls the same functions. */
export function merchantApi(services: MerchantServices): Hono {
  const redemptions = createRedemptions(services);
  const orders = orderIntake(services);
  const api = new Hono().basePath(PATHS.merchant);
  const id = (c: Context): string => c.req.param("id") ?? "";

  // The checkout token opens these and no others, because they come before the merchant's guard.
  const forCheckout: Record<string, Handler> = {
    /**
     * @route POST /agent-offers/merchant/redemptions
     * The same order may ask again until its hold ends, which is 24 hours after the handoff
     * expires. Refusals are `code_invalid`, `cart_mismatch`, `item_unavailable`, `offer_expired`
     * and `code_used`.
     */
    "/redemptions": withBody((body) => redemptions.hold(body as RedemptionRequest)),
    /**
     * @route POST /agent-offers/merchant/redemptions/:id/confirm
     * It works after the offer has expired too.
     */
    "/redemptions/:id/confirm": async (c) => respond(await redemptions.confirm(id(c))),
    /**
     * @route POST /agent-offers/merchant/redemptions/:id/release
     * It is refused once the payment is confirmed.
     */
    "/redemptions/:id/release": async (c) => respond(await redemptions.release(id(c))),
    "/orders": withBody((body) => orders.record(body as OrderReport), MAX_ORDER_BYTES),
    "/orders/:id/refunds": withBody(
      (body, c) => orders.refund(id(c), body as RefundReport),
      MAX_ORDER_BYTES,
    ),
  };
  for (const [path, handler] of Object.entries(forCheckout))
    api.post(path, guard(services, "checkout"), handler);

  api.use(guard(services, "merchant"));
  api.route("/catalog", catalogRoutes(services));

  const reads: Record<string, Operation> = {
    "/overview": (query) => overview(services, query),
    "/impact": (query) => showImpact(services, query),
    "/learning": withoutInput(() => showLearning(services)),
    "/negotiations": (query) => listNegotiations(services, query),
    "/negotiations/:id": withoutInput((c) => showNegotiation(services, id(c))),
    "/reviews": (query) => listReviews(services, query),
    "/reviews/:id": (query, c) => showReview(services, id(c), query),
    "/policy": (query) => showPolicy(services, query),
    "/policy/versions": (query) => listVersions(services, query),
    "/policy/versions/:id": (query, c) =>
      showVersion(services, { ...(query as object), version: id(c) }),
    "/policy/held/:id": withoutInput((c) => showHeldPolicy(services, id(c))),
    "/policy/products": (query) => findProducts(services, query),
    "/policy/names": (query) => findNames(services, query),
    "/health": withoutInput(() => healthOrCause(services)),
    "/checklist": withoutInput(async () => ok({ steps: await checklist(services) })),
    "/notices": withoutInput(async () => ok(await showNotices(services))),
    "/agents": (query) => listSeen(services, query),
    "/agents/standing": (query) => showAgent(services, query),
    "/agents/reputations": (query) => listReputations(services, query),
    "/agents/blocked": withoutInput(async () => ok(await listBlocked(services))),
  };
  const writes: Record<string, Operation> = {
    "/reviews/:id/approve": (body, c) => approveReview(services, id(c), body),
    "/reviews/:id/decline": withoutInput((c) => declineReview(services, id(c))),
    "/policy/try": (body) => tryBasket(services, body),
    "/changes/:id/confirm": withoutInput((c) => settleChange(services, id(c), "confirmed")),
    "/changes/:id/discard": withoutInput((c) => settleChange(services, id(c), "discarded")),
    "/learning/freeze": withoutInput(() => setFrozen(services, true)),
    "/learning/unfreeze": withoutInput(() => setFrozen(services, false)),
    "/learning/reset": withoutInput(() => resetLearning(services)),
    "/notices": (body) => setNotices(services, body),
    "/notices/test": withoutInput(() => testNotices(services)),
    "/jobs/retry": (body) => retryJob(services, body),
    "/reports/rebuild": withoutInput(() => rebuildReports(services)),
    "/jobs/dismiss": (body) => dismissJob(services, body),
    "/withdrawals": (body) => withdrawOffers(services, body),
    "/live-checks": (body) => enrolLiveCheck(services, body),
    "/live-checks/:id/withdraw": withoutInput((c) => withdrawLiveCheck(services, id(c))),
    "/pause": (body) => pause(services, body),
    "/resume": withoutInput(() => setPaused(services, false)),
    "/rotations/proof-key": (body) => rotateProofKey(services, body),
    "/rotations/merchant-token": (body) => rotateToken(services, "merchant", body),
    "/rotations/checkout-token": (body) => rotateToken(services, "checkout", body),
    "/agents/block": (body) => block(services, body),
    "/agents/unblock": (body) => setBlocked(services, body, false),
  };
  for (const [path, read] of Object.entries(reads)) api.get(path, withQuery(read));
  for (const [path, write] of Object.entries(writes)) api.post(path, withBody(write));
  api.post(
    "/orders/imports",
    withBody((body) => importOrders(orders, body), MAX_BATCH_BYTES),
  );
  api.post(
    "/policy/preview",
    withBody((body) => previewPolicy(services, body), MAX_EDIT_BYTES),
  );
  api.post("/policy/versions", async (c) => {
    const body = await readJson(c, MAX_EDIT_BYTES);
    const saved = body.ok ? await savePolicy(services, body.value, "the merchant API") : body;
    if (!saved.ok) return problemResponse(saved);
    return json(saved.value, saved.value.status === "in_force" ? 201 : 202);
  });
  for (const [path, write] of Object.entries({
    "/export": exportNegotiations,
    "/policy/export": exportPolicy,
  })) {
    api.get(path, async (c) => {
      const file = await write(services, queryOf(c.req.url));
      return file.ok ? file.value : problemResponse(file);
    });
  }
  api.post("/sign-in-links", async () => json({ url: await signInLink(services) }, 201));
  return api;
}

/** Loads a catalog in batches. */
function catalogRoutes({ catalogStore: store, config, now, log }: MerchantServices): Hono {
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
    const body = await bodyOf(c, BeginImport);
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
    const body = await bodyOf(c, ActivateImport);
    if (!body.ok) return problemResponse(body);
    const summary = await store.activate(c.req.param("id"), { ...body.value, now: now() });
    return respond(summary.ok ? ok(wireSummary(summary.value)) : summary);
  });

  return routes;
}

function guard(
  { credentials, loginThrottle }: MerchantServices,
  caller: TokenOwner,
): MiddlewareHandler {
  return async (c, next) => {
    const header = c.req.header("authorization");
    const access = authorise(credentials.tokens(), loginThrottle, caller, header);
    if (access.ok) return next();
    return problemResponse(
      access,
      access.problem.status === 401 ? { "www-authenticate": "Bearer" } : {},
    );
  };
}

/** Gives an operation the JSON body. No body is an empty object. */
function withBody(operation: Operation, maxBytes?: number): Handler {
  return async (c) => {
    const bytes = await readBody(c, maxBytes);
    if (!bytes.ok) return problemResponse(bytes);
    const body = bytes.value.length === 0 ? ok({}) : parseJson(bytes.value);
    return respond(body.ok ? await operation(body.value, c) : body);
  };
}

function withQuery(operation: Operation): Handler {
  return async (c) => respond(await operation(queryOf(c.req.url), c));
}

/** Refuses any field, so that `{agent}` sent to /resume does not resume the whole store. */
function withoutInput(operation: (c: Context) => Promise<Result<unknown>>): Operation {
  return async (input, c) => {
    const parsed = parseInput(NoInput, input);
    return parsed.ok ? operation(c) : parsed;
  };
}

async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<Result<T>> {
  const body = await readJson(c);
  return body.ok ? parseInput(schema, body.value) : body;
}
