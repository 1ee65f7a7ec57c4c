import { setFlagsFromString } from "node:v8";

/** This changes the whole process, so the middleware does not call it. */
export function tuneHeap(): void {
  // On a large machine V8 lets the heap reach four times what is live before it collects, and a
  // flood of new identities fills it.
  setFlagsFromString("--heap-growing-percent=50");
  // In a burst, requests wait for one commit together, and V8 concludes that their objects live
  // long. It would make every later one in the old generation, and collect that once a second.
  setFlagsFromString("--no-allocation-site-pretenuring");
}
