import { type Context, type Handler, Hono } from "hono";
import { parseJson, readBody } from "../doors/http/body.js";
import { json, problemResponse, respond } from "../doors/http/respond.js";
import { PATHS } from "../protocol/constants.js";
import { ok, type Result, refuse } from "../protocol/problems.js";
import type { RedemptionRequest } from "../protocol/redemptions.js";
import { catalogRoutes } from "./catalog-routes.js";
import { signInLink } from "./console/session.js";
import type { MerchantContext } from "./context.js";
import { exportNegotiations } from "./export.js";
import { health, retryJob } from "./health.js";
import { queryOf } from "./inputs.js";
import { listNegotiations, showNegotiation } from "./negotiations.js";
import { overview } from "./overview.js";
import { showPolicy } from "./policy.js";
import { listReputations } from "./reputations.js";
import { approveReview, declineReview, listReviews } from "./reviews.js";
import { listBlocked, setBlocked, setPaused, showAgent } from "./switches.js";
import { TOKEN_VARIABLE } from "./token.js";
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

  api.get(
    "/overview",
    withQuery((query) => overview(context, query)),
  );
  api.get(
    "/negotiations",
    withQuery((query) => listNegotiations(context, query)),
  );
  api.get("/negotiations/:id", async (c) => respond(await showNegotiation(context, id(c))));
  api.get("/export", (c) => exportNegotiations(context, queryOf(c.req.url)));

  api.get(
    "/reviews",
    withQuery((query) => listReviews(context, query)),
  );
  api.post(
    "/reviews/:id/approve",
    withBody((body, c) => approveReview(context, id(c), body)),
  );
  api.post("/reviews/:id/decline", async (c) => respond(await declineReview(context, id(c))));

  api.get(
    "/policy",
    withQuery((query) => showPolicy(context, query)),
  );
  api.post(
    "/policy/try",
    withBody((body) => tryBasket(context, body)),
  );

  api.get("/health", async () => json(await health(context)));
  api.post(
    "/jobs/retry",
    withBody((body) => retryJob(context, body)),
  );

  api.post("/pause", async () => respond(await setPaused(context, true)));
  api.post("/resume", async () => respond(await setPaused(context, false)));
  api.get(
    "/agents/standing",
    withQuery((query) => showAgent(context, query)),
  );
  api.get(
    "/agents/reputations",
    withQuery((query) => listReputations(context, query)),
  );
  api.get("/agents/blocked", async () => json(await listBlocked(context)));
  api.post(
    "/agents/block",
    withBody((body) => setBlocked(context, body, true)),
  );
  api.post(
    "/agents/unblock",
    withBody((body) => setBlocked(context, body, false)),
  );

  api.post("/sign-in-links", async () => json({ url: await signInLink(context) }, 201));
  return api;
}
