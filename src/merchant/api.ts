import { Hono } from "hono";
import { readJson } from "../doors/http/body.js";
import { problemResponse, respond } from "../doors/http/respond.js";
import { PATHS } from "../protocol/constants.js";
import { refuse } from "../protocol/problems.js";
import type { RedemptionRequest } from "../protocol/redemptions.js";
import type { MerchantContext } from "./context.js";
import { isToken, TOKEN_VARIABLE } from "./token.js";

/** The shop's own API, behind its bearer token. */
export function merchantApi(context: MerchantContext): Hono {
  const { token, redemptions } = context;
  const api = new Hono().basePath(PATHS.merchant);

  api.use(async (c, next) => {
    if (!token)
      return problemResponse(
        refuse("not_found", `The merchant API is off. Set ${TOKEN_VARIABLE}.`),
      );
    const [, given] = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "") ?? [];
    if (given !== undefined && isToken(given, token)) return next();
    const refusal = refuse("unauthorized", "Send the merchant token as `Authorization: Bearer`.");
    return problemResponse(refusal, { "www-authenticate": "Bearer" });
  });

  api.post("/redemptions", async (c) => {
    const body = await readJson(c);
    return respond(body.ok ? await redemptions.hold(body.value as RedemptionRequest) : body);
  });
  api.post("/redemptions/:id/confirm", async (c) =>
    respond(await redemptions.confirm(c.req.param("id"))),
  );
  api.post("/redemptions/:id/release", async (c) =>
    respond(await redemptions.release(c.req.param("id"))),
  );
  return api;
}
