import { Hono } from "hono";
import { PATHS } from "../protocol/constants.js";
import { CROSS_ORIGIN, json } from "../protocol/respond.js";

/** 200 while the storage answers. If the probe throws, the app answers 503. */
export function health(probe: () => Promise<unknown>): Hono {
  return new Hono().get(PATHS.health, async () => {
    await probe();
    return json({ status: "ok" }, 200, CROSS_ORIGIN);
  });
}
