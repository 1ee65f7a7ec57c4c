import type { Log } from "../../log.js";

/** Workers Logs adds the time, and indexes the fields of JSON. */
export const consoleLog: Log = (level, event, fields) => {
  console[level](JSON.stringify({ level, event, ...fields }));
};
