import fc from "fast-check";
import { SEED } from "./chance.js";

fc.configureGlobal({ seed: SEED });

// `serve` puts Hono's lighter Request and Response in place, and the next file shares the process.
const NATIVE = Symbol.for("agent-offers/native-classes");
globalThis[NATIVE] ??= { Request, Response };
for (const [name, value] of Object.entries(globalThis[NATIVE]))
  Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });
