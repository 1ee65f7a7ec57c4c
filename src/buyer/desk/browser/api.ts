import type { Outcome } from "../../tools/tools.js";
import type { DeskState } from "../routes.js";

type Listener = (state: DeskState | undefined) => Promise<void>;

let listener: Listener | undefined;
let latest = Promise.resolve();

export function onRefresh(show: Listener): void {
  listener = show;
}

/** One at a time, so that an older state never replaces a newer one. */
export function refresh(): Promise<void> {
  const read = async (): Promise<void> => {
    const state = fetch("/state").then((response) => response.json());
    await listener?.(await state.catch(() => undefined));
  };
  latest = latest.then(read, read);
  return latest;
}

/** Resolves once the page and its tools show what the call changed. */
export async function post(path: string, body: unknown = {}): Promise<Outcome> {
  const headers = { "content-type": "application/json" };
  const outcome = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) })
    .then((response) => response.json())
    .catch(() => ({ error: { code: "desk_unreachable", message: "The desk does not answer." } }));
  await refresh();
  return outcome;
}
