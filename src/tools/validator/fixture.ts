import { MINUTE } from "../../lib/time.js";
import type { Options } from "./options.js";
import type { Suite } from "./suite.js";

/** All that may be done to the fixture store, short of its floors and its token. */
export function fixtureOptions({ keys }: Suite): Partial<Options> {
  return {
    fixture: true,
    agent: keys.agent,
    otherAgent: keys.other_agent,
    accept: true,
    wait: 2 * MINUTE,
  };
}
