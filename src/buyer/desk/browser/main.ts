import type { DeskKind } from "../page.js";
import type { DeskState } from "../state.js";
import { connect } from "./api.js";
import { auditTrail } from "./audit-trail.js";
import { decision } from "./decision.js";
import { mandate } from "./mandate.js";
import { offers } from "./offers.js";
import { draw } from "./regions.js";
import { order } from "./terms.js";
import { registerTools } from "./webmcp.js";

const CONNECTIONS = {
  local: { base: "", idleMs: 1000 },
  hosted: { base: "/desk", idleMs: 10_000, visitorKey: "desk" },
  link: { base: location.pathname, idleMs: 3000 },
};

const kind = document.body.dataset.kind as DeskKind;
const { title } = document;

async function show(state: DeskState): Promise<void> {
  const { request, approved, outcome, orders, comparison } = state;
  document.title = request ? `Approval needed · ${title}` : title;
  const ending = outcome?.outcome === "approved" ? approved?.status : outcome?.outcome;
  draw([
    {
      id: "decision",
      data: [request?.id, request?.warnings, approved, outcome],
      news: request?.id ?? ending,
      content: () => decision(state, kind),
    },
    {
      id: "orders",
      data: orders,
      news: orders[0] && `${orders.length} ${orders[0].status}`,
      content: () => orders.map(order),
    },
    {
      id: "offers",
      data: [comparison, state.mandate, state.listed, !request && !approved],
      news: JSON.stringify(state.mandate),
      content: () => offers(state, kind !== "link"),
    },
    { id: "mandate", data: state.mandate, content: () => mandate(state, kind) },
    {
      id: "audit-trail",
      data: state.auditTrail,
      content: () => auditTrail(state, kind === "local"),
    },
  ]);
  if (state.tools) await registerTools(state.tools);
}

void connect({ ...CONNECTIONS[kind], show });
