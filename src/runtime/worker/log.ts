import type { Log } from "../../lib/log.js";
import { plainJson } from "../../lib/plain-json.js";

/** Workers Logs adds the time, and indexes the fields of JSON. */
export const consoleLog: Log = (level, event, fields) => {
  console[level](plainJson({ level, event, ...fields }, 0));
};
