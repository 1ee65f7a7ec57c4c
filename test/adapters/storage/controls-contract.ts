import { expect, it } from "vitest";
import { sqlControls, updateScore } from "../../../src/adapters/storage/controls.js";
import { ensureKeys } from "../../../src/adapters/storage/settings.js";
import { atOnce, type Open, opened } from "./set-up.js";

export function controlsContract(open: Open) {
  it("pauses and resumes", async () => {
    const controls = sqlControls(await opened(open));
    expect(await controls.statusOf("a")).toEqual({ paused: false, blocked: false });
    for (const paused of [true, false]) {
      await controls.setPaused(paused);
      expect([await controls.isPaused(), (await controls.statusOf("a")).paused]).toEqual([
        paused,
        paused,
      ]);
    }
  });

  it("blocks one agent at a time, and lists the latest first", async () => {
    const controls = sqlControls(await opened(open));
    await controls.block("a", 1);
    await controls.block("b", 2 ** 41);
    await controls.block("a", 2 ** 42);
    expect(await controls.blocked(9)).toEqual([
      { agent: "b", since: 2 ** 41 },
      { agent: "a", since: 1 },
    ]);
    await controls.unblock("b");
    const statuses = await Promise.all(["a", "A", "b"].map(controls.statusOf));
    expect(statuses.map(({ blocked }) => blocked)).toEqual([true, false, false]);
  });

  it("counts every one of several deals that end together", async () => {
    const database = await opened(open);
    await atOnce(4, () =>
      database.write(() => updateScore({ agent: "a", first: 0, outcome: 1, weight: 0.5 })),
    );
    expect((await sqlControls(database).statusOf("a")).score).toBe(15 / 16);
  });

  it("gives the same keys to all who start together", async () => {
    const database = await opened(open);
    const keys = await atOnce(6, (n) =>
      ensureKeys(database, (length) => new Uint8Array(length).fill(n)),
    );
    for (const each of keys) expect(each).toEqual(keys[0]);
  });
}
