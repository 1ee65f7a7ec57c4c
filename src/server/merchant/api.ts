import { type Context, type Handler, Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import { createRedemptions } from "../../core/negotiation/redemptions.js";
import { type OrderReport, orderIntake, type RefundReport } from "../../core/orders/wire.js";
import { PATHS } from "../../protocol/constants.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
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
import { catalogRoutes } from "./catalog-api.js";
import { settleChange } from "./changes.js";
import { checklist } from "./checklist.js";
import { exportNegotiations } from "./export.js";
import { dismissJob, healthOrCause, retryJob } from "./health.js";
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

const MAX_ORDER_BYTES = 1024 * 1024;
const MAX_ORDER_IMPORT_BYTES = 8 * 1024 * 1024;

const NoInput = z.strictObject({});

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
    withBody((body) => importOrders(orders, body), MAX_ORDER_IMPORT_BYTES),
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
