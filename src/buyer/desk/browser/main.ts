import type { DeskState } from "../routes.js";
import { onRefresh, refresh, syncWebMcpTools } from "./api.js";
import { auditTrail } from "./audit-trail.js";
import { decision, orders } from "./decision.js";
import { type Child, children } from "./dom.js";
import { mandate } from "./mandate.js";
import { offers } from "./offers.js";

const POLL_MS = 1000;

const drawn = new Map<string, string>();

/** Redraws a region only when its data changes, so that what the person is typing stays. */
function draw(id: string, data: unknown, content: () => Child): boolean {
  const key = JSON.stringify([data]);
  if (drawn.get(id) === key) return false;
  drawn.set(id, key);
  document.getElementById(id)?.replaceChildren(...children(content()));
  return true;
}

async function show(state: DeskState | undefined): Promise<void> {
  document.getElementById("offline")?.toggleAttribute("hidden", state !== undefined);
  if (!state) return;
  const { request, approved } = state;
  const changed = draw("decision", [request?.id, approved], () => decision(state));
  if (changed && request) window.scrollTo({ top: 0 });
  document.title = request ? "Approval needed · Buyer's desk" : "Buyer's desk";
  draw("orders", state.orders, () => orders(state));
  draw("offers", [state.comparison, state.mandate, !request && !approved], () => offers(state));
  draw("mandate", state.mandate, () => mandate(state));
  draw("audit-trail", state.auditTrail, () => auditTrail(state));
  await syncWebMcpTools(state.tools);
}

async function poll(): Promise<void> {
  await refresh().finally(() => setTimeout(poll, POLL_MS));
}

onRefresh(show);
void poll();
