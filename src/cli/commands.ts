import type { Command } from "commander";

/** Only the command that is run is loaded, unless the list of them is wanted. */
export const COMMANDS: Record<string, () => Promise<{ command(): Command }>> = {
  init: () => import("./init.js"),
  serve: () => import("./serve.js"),
  demo: () => import("./demo.js"),
  check: () => import("./check.js"),
  simulate: () => import("./simulate.js"),
  import: () => import("./import.js"),
  backup: () => import("./backup.js"),
  validate: () => import("./validate.js"),
  "chat-entry": () => import("./chat-entry.js"),
  keygen: () => import("./keygen.js"),
  buy: () => import("./buy.js"),
  desk: () => import("./desk.js"),
  mcp: () => import("./mcp.js"),
};
