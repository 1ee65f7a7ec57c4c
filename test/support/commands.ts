import { readdirSync } from "node:fs";
import { ROOT } from "./process.js";

/** Each command's loader, by name. Every file in src/cli but main.ts is a command. */
export const COMMANDS = Object.fromEntries(
  readdirSync(`${ROOT}src/cli`)
    .filter((file) => file.endsWith(".ts") && file !== "main.ts")
    .map((file) => [file.slice(0, -".ts".length), () => import(`${ROOT}src/cli/${file}`)]),
);
