import type { Writable } from "node:stream";
import { plainJson } from "../../lib/json.js";
import type { Log } from "../../lib/log.js";
import { timestamp } from "../../lib/time.js";

/** A reader that has fallen this far behind loses lines, so that it cannot exhaust memory. */
const MAX_BACKLOG = 4 * 1024 * 1024;

/** One JSON object a line. The requests of one turn of the event loop share a write. */
export function logTo(stream: () => Writable): Log {
  let lines: string[] = [];
  let dropped = 0;
  let isHeard = false;

  function flush(): void {
    if (lines.length === 0) return;
    const out = stream();
    // A log on a full disk, or a pipe whose reader has gone, must not end the process.
    if (!isHeard) out.on("error", () => {});
    isHeard = true;
    if (out.writableLength > MAX_BACKLOG) {
      dropped += lines.length;
    } else {
      if (dropped > 0) lines.unshift(lineOf("warn", "log_lines_dropped", { count: dropped }));
      dropped = 0;
      out.write(lines.join(""));
    }
    lines = [];
  }

  return (level, event, fields) => {
    const waiting = lines.push(lineOf(level, event, fields));
    if (event !== "request") flush();
    else if (waiting === 1) setImmediate(flush);
  };
}

function lineOf(...[level, event, fields]: Parameters<Log>): string {
  const line = Object.assign({ time: timestamp(Date.now()), level, event }, fields);
  return `${plainJson(line, 0)}\n`;
}

export const jsonLog: Log = logTo(() => process.stderr);
