import type { Writable } from "node:stream";
import { pino } from "pino";
import { plainJson } from "../../lib/json.js";
import type { Log } from "../../lib/log.js";
import { timestamp } from "../../lib/time.js";

/** A reader that has fallen this far behind loses lines, so that it cannot exhaust memory. */
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;

const BEYOND_ASCII = /[^\n -~]/;

/** JSON lines on standard error. */
export const jsonLog: Log = logTo(() => process.stderr);

/**
 * One JSON object a line: `time`, `level`, `event` and then the event's fields. It writes to a Node
 * stream, because with `pino.destination` the process cannot exit while the reader is stalled.
 */
export function logTo(stream: () => Writable): Log {
  let lines: string[] = [];
  let dropped = 0;
  let hasErrorListener = false;

  const logger = pino(
    {
      base: null,
      // The level is passed as a field, so that the line begins with the time.
      formatters: { level: () => ({}) },
      timestamp: () => `"time":"${timestamp(Date.now())}"`,
      hooks: { streamWrite: escapeInvisible },
    },
    { write: (line) => void lines.push(line) },
  );

  function flush(): void {
    if (lines.length === 0) return;
    const out = stream();
    // A full disk, or a pipe whose reader has gone, must not end the process.
    if (!hasErrorListener) out.on("error", () => {});
    hasErrorListener = true;
    if (out.writableLength > MAX_BACKLOG_BYTES) {
      dropped += lines.length;
    } else {
      if (dropped > 0) {
        const held = lines.splice(0);
        logger.warn({ level: "warn", event: "log_lines_dropped", count: dropped });
        lines = lines.concat(held);
        dropped = 0;
      }
      out.write(lines.join(""));
    }
    lines = [];
  }

  return (level, event, fields) => {
    logger[level](Object.assign({ level, event }, fields));
    // Request lines are frequent, so those of one event loop iteration share a write.
    if (event !== "request") flush();
    else if (lines.length === 1) setImmediate(flush);
  };
}

/** pino leaves characters such as U+202E as they are, and a stranger's could steer a terminal. */
function escapeInvisible(line: string): string {
  return BEYOND_ASCII.test(line) ? `${plainJson(JSON.parse(line), 0)}\n` : line;
}
