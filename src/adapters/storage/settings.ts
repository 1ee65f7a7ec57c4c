import { eq } from "drizzle-orm";
import { param, params, query, type Work } from "./database.js";

const select = query(({ db, t }) =>
  db
    .select({ value: t.settings.value })
    .from(t.settings)
    .where(eq(t.settings.name, param("name"))),
);

const upsert = query(({ db, t }) =>
  db
    .insert(t.settings)
    .values(params("name", "value"))
    .onConflictDoUpdate({ target: t.settings.name, set: { value: param("value") } }),
);

const insertOnce = query(({ db, t }) =>
  db.insert(t.settings).values(params("name", "value")).onConflictDoNothing(),
);

/** Settings are small JSON values that every instance shares. */
export function* readSetting<T>(name: string): Work<T | undefined> {
  const [row] = yield* select({ name });
  return row && JSON.parse(row.value);
}

export function* writeSetting(name: string, value: unknown): Work<void> {
  yield* upsert({ name, value: JSON.stringify(value) });
}

/** Stores the value unless the setting has one, and returns whichever stands. */
export function* settleSetting<T>(name: string, value: T): Work<T> {
  yield* insertOnce({ name, value: JSON.stringify(value) });
  return (yield* readSetting<T>(name)) ?? value;
}
