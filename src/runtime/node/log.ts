import type { Log } from "../../log.js";

/** One JSON object a line, on standard error. */
export const jsonLog: Log = (level, event, fields) => {
  process.stderr.write(
    `${JSON.stringify({ time: new Date().toISOString(), level, event, ...fields })}\n`,
  );
};
