// A page's calls to its server, and the polling that keeps it true.
import type { ActionResult } from "../http.js";
import type { PageState } from "../state.js";

const POLL_MS = 1000;
/** How often stores are asked for news that is expected. */
const NEWS_MS = 15_000;
/** How often open offers are read again. A store counts these calls together with Accepts. */
const RECHECK_MS = 60_000;
const VISITOR_HEADER = "x-visitor";
const UNREACHABLE = "The server does not answer, so this page may be out of date.";
const NO_ANSWER = "No answer came, so this may or may not have been done. Check your connection.";

interface Connection<State> {
  /** The path under which the state and the actions lie. */
  readonly base: string;
  /** How often the state is read while the person is doing nothing. */
  readonly idleMs: number;
  /** The name under which this browser keeps its visitor's handle, where the server wants one. */
  readonly visitorKey?: string;
  show(state: State): void | Promise<void>;
}

const troubles: { connection?: string; action?: string } = {};
let connection: Connection<never>;
let handle: string | undefined;
let latest = Promise.resolve();
let readAt = 0;
let askedAt = 0;
let recheckedAt = 0;
let isUnsettled = false;
let hasOpenOffer = false;
let actionsUnderWay = 0;

export async function connect<State extends PageState>(to: Connection<State>): Promise<void> {
  connection = to;
  handle = to.visitorKey && withStorage((storage) => storage.getItem(to.visitorKey ?? ""));
  // Coming back from a checkout, or from an assistant, is when there is most likely news.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    readAt = askedAt = recheckedAt = 0;
    poll();
  });
  await refresh();
  poll();
  setInterval(poll, POLL_MS);
}

/** Whether the page is changing because of something that the person did. */
export function isActing(): boolean {
  return actionsUnderWay > 0;
}

/** Resolves once the page shows what the call changed. */
export async function post<Result>(
  action: string,
  body: unknown = {},
): Promise<ActionResult & Partial<Result>> {
  actionsUnderWay++;
  try {
    return await send(action, body);
  } finally {
    await refresh().finally(() => actionsUnderWay--);
  }
}

/** Says at the top of the page what is wrong with the connection, or what was last refused. */
export function showTrouble(source: keyof typeof troubles, message: string | undefined): void {
  troubles[source] = message;
  const text = troubles.connection ?? troubles.action ?? "";
  const region = document.getElementById("trouble");
  if (region && region.textContent !== text) region.textContent = text;
}

function poll(): void {
  const now = Date.now();
  // A hidden desk still reads its state, since its title says when an approval is needed.
  if (document.hidden && connection.idleMs > POLL_MS) return;
  // An offer that has only just been made needs no second reading.
  if (!hasOpenOffer) recheckedAt = now;
  const all = !document.hidden && now - recheckedAt >= RECHECK_MS;
  if (!isActing() && (all || (isUnsettled && now - askedAt >= NEWS_MS))) {
    askedAt = now;
    if (all) recheckedAt = now;
    void send("refresh", { all }).then(refresh);
  } else if (readAt !== Infinity && (isActing() || now - readAt >= connection.idleMs - POLL_MS)) {
    void refresh();
  }
}

/** One at a time, so that an older state never replaces a newer one. */
function refresh(): Promise<void> {
  const read = async (): Promise<void> => {
    readAt = Infinity;
    const state = await call("state")
      .then((response) => response.json())
      .catch(() => ({ error: { message: UNREACHABLE } }));
    readAt = Date.now();
    showTrouble("connection", state.error?.message);
    if (state.error) return;
    ({ isUnsettled, hasOpenOffer } = state);
    await connection.show(state as never);
  };
  latest = latest.then(read, read);
  return latest;
}

function send<Result>(action: string, body: unknown): Promise<Result> {
  return call(action, JSON.stringify(body))
    .then((response) => response.json())
    .catch(() => ({ error: { code: "no_answer", message: NO_ANSWER } }));
}

/** A visitor is named in a header and never by a cookie, so no other site can act for one. */
async function call(path: string, body?: string): Promise<Response> {
  const { base, visitorKey } = connection;
  const response = await fetch(`${base}/${path}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { "content-type": "application/json", ...(handle && { [VISITOR_HEADER]: handle }) },
    body,
    signal: AbortSignal.timeout(body === undefined ? 10_000 : 120_000),
  });
  const issued = response.headers.get(VISITOR_HEADER);
  if (!visitorKey || !issued) return response;
  handle = issued;
  withStorage((storage) => storage.setItem(visitorKey, issued));
  return response;
}

/** A browser may refuse all storage. The visit then lasts until the page is left. */
function withStorage<T>(use: (storage: Storage) => T | null): T | undefined {
  try {
    return use(localStorage) ?? undefined;
  } catch {
    return undefined;
  }
}
