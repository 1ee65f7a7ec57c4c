// The addresses of the policy's editor and its versions.

import { type Context, Hono } from "hono";
import type { Refusal } from "../../../protocol/problems.js";
import { queryOf } from "../inputs.js";
import { exportPolicy } from "../policy-history.js";
import type { MerchantServices } from "../state.js";
import type { Env } from "./access.js";
import { editorScreen } from "./editor/screens.js";
import { heldPage, versionPage, versionsPage } from "./editor/versions.js";
import type { Page } from "./ui/layout.js";

type Show = (c: Context<Env>, page: Page, refused?: Refusal) => Promise<Response>;

export function policyRoutes(services: MerchantServices, show: Show): Hono<Env> {
  const routes = new Hono<Env>();

  async function edit(c: Context<Env>, sent: URLSearchParams): Promise<Response> {
    const { visit } = c.var;
    const screen = await editorScreen(services, visit, sent);
    if ("path" in screen) return c.redirect(visit.href(screen.path, screen.query), 303);
    return show(c, async () => screen);
  }

  routes.post("/edit", (c) => edit(c, c.var.sent));
  // An address brings no draft and no form, so a link can neither save nor plant a change.
  routes.get("/edit", (c) => {
    const { do: command = "", version = "", restore = "" } = queryOf(c.req.url);
    const isSafe = /^(open:|up:|down:|remove:|preview$)/.test(command);
    return edit(c, new URLSearchParams({ do: isSafe ? command : "", version, restore }));
  });
  routes.get("/products", (c) => {
    const found = c.req.query("query") ?? "";
    return edit(c, new URLSearchParams({ part: "products", do: "find", find: found }));
  });
  routes.get("/versions", (c) => show(c, versionsPage));
  routes.get("/versions/:id", (c) => show(c, versionPage));
  routes.get("/held/:id", (c) => show(c, heldPage));
  routes.get("/export", async (c) => {
    const file = await exportPolicy(services, queryOf(c.req.url));
    return file.ok ? file.value : show(c, versionsPage, file);
  });
  return routes;
}
