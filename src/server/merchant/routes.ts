import type { Hono } from "hono";
import { merchantApi } from "./api.js";
import { merchantConsole } from "./console/app.js";
import type { MerchantContext } from "./state.js";

/** Everything behind the merchant token. */
export function merchantRoutes(context: MerchantContext): Hono[] {
  return [merchantApi(context), merchantConsole(context)];
}
