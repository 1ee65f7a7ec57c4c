import { setFlagsFromString } from "node:v8";

/**
 * On a large machine V8 lets the heap reach four times what is live before it collects, and a flood
 * of new identities fills it. This changes the whole process, so the middleware does not call it.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
