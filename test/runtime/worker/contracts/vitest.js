// Stands in for "vitest" inside workerd: the same matchers, and a list of cases in place of a runner.
import {
  chai,
  GLOBAL_EXPECT,
  JestAsymmetricMatchers,
  JestChaiExpect,
  JestExtend,
} from "@vitest/expect";

for (const plugin of [JestExtend, JestChaiExpect, JestAsymmetricMatchers]) chai.use(plugin);

export const { expect } = chai;
globalThis[GLOBAL_EXPECT] = expect;

export const cases = [];

export function it(name, run) {
  cases.push({ name, run });
}
it.each = (rows) => (name, run) => {
  for (const [index, row] of rows.entries()) {
    it(`${name} (${index + 1})`, () => (Array.isArray(row) ? run(...row) : run(row)));
  }
};
export const test = it;

export const describe = (_, declare) => declare();

/** Each case has a Durable Object of its own, so there is nothing to clean up. */
export function onTestFinished() {}
