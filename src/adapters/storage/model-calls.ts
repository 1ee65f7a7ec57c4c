// The calls that the chat's language model has made, and their results.

import { eq, sql } from "drizzle-orm";
import type { ModelCalls, ModelFailure } from "../../core/chat/chat-model.js";
import { type Database, param, params, query, type Work, withoutReserve } from "./database.js";
import { lockSetting, readSetting, writeSetting } from "./settings.js";

const FAILURE = "chat_model_failure";

export function sqlModelCalls(database: Database): ModelCalls {
  const failure = (): Promise<ModelFailure | undefined> =>
    database.read(() => readSetting<ModelFailure>(FAILURE));
  return {
    begin: (key, keepUntil, allowances) =>
      withoutReserve(database).write(function* () {
        // Instances take turns here, so that two cannot both have an allowance's last call.
        yield* lockSetting(FAILURE, null);
        if ((yield* selectResult({ key })).length > 0) return "taken";
        for (const { key, calls } of allowances) if ((yield* used(key)) >= calls) return "capped";
        for (const allowance of allowances) yield* takeCall(allowance);
        yield* insertClaim({ key, keepUntil });
        return "begun";
      }),
    async settle(key, result) {
      const [row] = await database.write(() => updateResult({ key, result }));
      return row?.result ?? result;
    },
    resultOf: async (key) =>
      (await database.read(() => selectResult({ key })))[0]?.result ?? undefined,
    used: (key) => database.read(() => used(key)),
    failure,
    async setFailure(next) {
      if (next || (await failure())) await database.write(() => writeSetting(FAILURE, next));
    },
  };
}

function* used(key: string): Work<number> {
  const [row] = yield* selectUsed({ key });
  return row?.used ?? 0;
}

const selectUsed = query(({ db, t: { modelAllowances: table } }) =>
  db
    .select({ used: table.used })
    .from(table)
    .where(eq(table.key, param("key"))),
);

const takeCall = query(({ db, t: { modelAllowances: table } }) =>
  db
    .insert(table)
    .values({ ...params("key", "keepUntil"), used: sql`1` })
    .onConflictDoUpdate({ target: table.key, set: { used: sql`${table.used} + 1` } }),
);

const selectResult = query(({ db, t: { modelResults: table } }) =>
  db
    .select({ result: table.result })
    .from(table)
    .where(eq(table.key, param("key"))),
);

const insertClaim = query(({ db, t }) =>
  db.insert(t.modelResults).values(params("key", "keepUntil")),
);

const updateResult = query(({ db, t: { modelResults: table } }) =>
  db
    .update(table)
    .set({ result: sql`coalesce(${table.result}, ${param("result")})` })
    .where(eq(table.key, param("key")))
    .returning({ result: table.result }),
);
