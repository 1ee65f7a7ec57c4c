import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

export const POLL_MS = 250;
/** A changed file is loaded once it has stayed the same for so many polls. */
const QUIET_POLLS = 3;
/** Wait longer for a file that has gone or shrunk, because it is more likely to be half written. */
const QUIET_POLLS_IF_SHRUNK = 20;
const SHRUNK_BELOW = 0.9;

type Snapshot = ReadonlyMap<string, { readonly stamp: string; readonly size: number }>;

/**
 * Calls `onChange`, never twice at once, when the files have changed and then settled. `onChange`
 * must report its own errors. Polling, unlike `fs.watch`, follows a path through renames and swapped
 * symbolic links, and works on mounted volumes.
 */
export function watchFiles(
  paths: () => string[],
  onChange: () => Promise<unknown>,
  pollMs = POLL_MS,
): { close(): void } {
  let closed = false;

  async function run(): Promise<void> {
    let loaded = await snapshot(paths());
    let previous = loaded;
    let quiet = 0;
    while (!closed) {
      await sleep(pollMs, undefined, { ref: false });
      const current = await snapshot(paths());
      quiet = isSame(current, previous) ? quiet + 1 : 0;
      previous = current;
      if (closed || isSame(current, loaded)) continue;
      if (quiet < (hasShrunk(current, loaded) ? QUIET_POLLS_IF_SHRUNK : QUIET_POLLS)) continue;
      loaded = current;
      await onChange().catch(() => undefined);
    }
  }

  void run();
  return {
    close() {
      closed = true;
    },
  };
}

async function snapshot(paths: readonly string[]): Promise<Snapshot> {
  const entries = paths.map(async (path) => {
    const file = await stat(path).catch(() => undefined);
    const stamp = file ? `${file.ino} ${file.size} ${file.mtimeMs} ${file.ctimeMs}` : "missing";
    return [path, { stamp, size: file?.size ?? 0 }] as const;
  });
  return new Map(await Promise.all(entries));
}

function isSame(a: Snapshot, b: Snapshot): boolean {
  return a.size === b.size && [...a].every(([path, { stamp }]) => b.get(path)?.stamp === stamp);
}

function hasShrunk(current: Snapshot, loaded: Snapshot): boolean {
  return [...current].some(
    ([path, { size }]) => size < (loaded.get(path)?.size ?? 0) * SHRUNK_BELOW,
  );
}
