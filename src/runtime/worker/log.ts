import { plainJson } from "../../lib/json.js";
import type { Log } from "../../lib/log.js";

/** Workers Logs adds the time, and indexes the fields of JSON. */
export const consoleLog: Log = (level, event, fields) => {
  console[level](plainJson({ level, event, ...fields }, 0));
};
