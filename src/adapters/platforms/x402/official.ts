import { SetupError } from "../../../lib/errors.js";

/** The official package is an optional peer, and a static import could not say what to install. */
export const official = await import("@x402/core/http").catch((cause: unknown) => {
  throw new SetupError(
    "The x402 checkout needs the package @x402/core. Install it: npm install @x402/core",
    { cause },
  );
});
