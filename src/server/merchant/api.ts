import { type Context, type Handler, Hono } from "hono";
import { z } from "zod";
import { PATHS } from "../../protocol/constants.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { RedemptionRequest } from "../../protocol/redemptions.js";
import { json, problemResponse, respond } from "../../protocol/respond.js";
import { parseJson, readBody } from "../shared/request.js";
import { signInLink, TOKEN_VARIABLE } from "./auth.js";
import { catalogRoutes } from "./catalog-routes.js";
import { exportNegotiations } from "./export.js";
import { health, retryJob } from "./health.js";
import { queryOf } from "./inputs.js";
import { listNegotiations, showNegotiation } from "./negotiations.js";
import { overview } from "./overview.js";
import { showPolicy } from "./policy.js";
import { listReputations } from "./reputations.js";
import { approveReview, declineReview, listReviews } from "./reviews.js";
import type { MerchantContext } from "./state.js";
import { listBlocked, setBlocked, setPaused, showAgent } from "./switches.js";
import { tryBasket } from "./trial.js";

type Operation = (input: unknown, c: Context) => Promise<Result<unknown>>;

/** Gives an operation the JSON body. No body is an empty object. */
function withBody(operation: Operation): Handler {
  return async (c) => {
    const bytes = await readBody(c);
    if (!bytes.ok) return problemResponse(bytes);
    const body = bytes.value.length === 0 ? ok({}) : parseJson(bytes.value);
    return respond(body.ok ? await operation(body.value, c) : body);
  };
}

function withQuery(operation: Operation): Handler {
  return async (c) => respond(await operation(queryOf(c.req.url), c));
}

const NoInput = z.strictObject({});

/** So that `{agent}` sent to /pause is refused, and does not pause the whole store. */
function takingNothing(operation: (c: Context) => Promise<Result<unknown>>): Operation {
  return async (input, c) => {
    const parsed = parseInput(NoInput, input);
    return parsed.ok ? operation(c) : parsed;
  };
}

function authorise({ token, guesses }: MerchantContext, header = ""): Result<void> {
  if (!token) return refuse("not_found", `The merchant API is off. Set ${TOKEN_VARIABLE}.`);
  const [, given] = /^Bearer +(.+)$/i.exec(header) ?? [];
  if (given !== undefined) return guesses.check(given, token);
  return refuse("unauthorized", "Send the merchant token as `Authorization: Bearer`.");
}

/** The shop's own API, behind its bearer token. The console calls the same functions. */
export function merchantApi(context: MerchantContext): Hono {
  const { redemptions, catalogStore, services } = context;
  const api = new Hono().basePath(PATHS.merchant);
  const id = (c: Context): string => c.req.param("id") ?? "";

  api.use(async (c, next) => {
    const access = authorise(context, c.req.header("authorization"));
    if (access.ok) return next();
    return problemResponse(
      access,
      access.problem.status === 401 ? { "www-authenticate": "Bearer" } : {},
    );
  });

  api.post(
    "/redemptions",
    withBody((body) => redemptions.hold(body as RedemptionRequest)),
  );
  api.post("/redemptions/:id/confirm", async (c) => respond(await redemptions.confirm(id(c))));
  api.post("/redemptions/:id/release", async (c) => respond(await redemptions.release(id(c))));
  api.route("/catalog", catalogRoutes({ ...services, store: catalogStore }));

  const reads: Record<string, Operation> = {
    "/overview": (query) => overview(context, query),
    "/negotiations": (query) => listNegotiations(context, query),
    "/negotiations/:id": takingNothing((c) => showNegotiation(context, id(c))),
    "/reviews": (query) => listReviews(context, query),
    "/policy": (query) => showPolicy(context, query),
    "/health": takingNothing(async () => ok(await health(context))),
    "/agents/standing": (query) => showAgent(context, query),
    "/agents/reputations": (query) => listReputations(context, query),
    "/agents/blocked": takingNothing(async () => ok(await listBlocked(context))),
  };
  const acts: Record<string, Operation> = {
    "/reviews/:id/approve": (body, c) => approveReview(context, id(c), body),
    "/reviews/:id/decline": takingNothing((c) => declineReview(context, id(c))),
    "/policy/try": (body) => tryBasket(context, body),
    "/jobs/retry": (body) => retryJob(context, body),
    "/pause": takingNothing(() => setPaused(context, true)),
    "/resume": takingNothing(() => setPaused(context, false)),
    "/agents/block": (body) => setBlocked(context, body, true),
    "/agents/unblock": (body) => setBlocked(context, body, false),
  };
  for (const [path, read] of Object.entries(reads)) api.get(path, withQuery(read));
  for (const [path, act] of Object.entries(acts)) api.post(path, withBody(act));
  api.get("/export", (c) => exportNegotiations(context, queryOf(c.req.url)));
  api.post("/sign-in-links", async () => json({ url: await signInLink(context) }, 201));
  return api;
}
