// The policy in force, and the record of each change that waits for the merchant.

import { and, desc, eq, sql } from "drizzle-orm";
import type {
  Decision,
  HeldChange,
  Hold,
  RefusedChange,
  Subject,
} from "../../core/changes/changes.js";
import type {
  ChangeStore,
  GuardedSettings,
  PolicyVersion,
} from "../../core/changes/policy-guard.js";
import type { Instant } from "../../lib/time.js";
import { type Database, param, params, query, type Work } from "./database.js";
import { scheduleJob } from "./jobs.js";
import { readSetting, writeSetting } from "./settings.js";

const REFUSED = "refused_configuration";

/** Applies or undoes the held products, in the write that settles their change. */
export interface HeldProducts {
  /** Keeps an import from taking effect until the write ends. */
  lock(): Work<void>;
  settle(decision: Decision): Work<void>;
}

export function sqlChanges(database: Database, heldProducts: HeldProducts): ChangeStore {
  const latest = async (): Promise<HeldChange[]> =>
    (await database.read(selectChanges)).map(changeOf);
  const refusedConfig = async (): Promise<RefusedChange | undefined> =>
    (await database.read(() => readSetting<RefusedChange | null>(REFUSED))) ?? undefined;

  return {
    latest,
    refusedConfig,
    policyVersion: async () => (await database.read(selectVersion))[0]?.version ?? 0,
    async policy() {
      const [row] = await database.read(selectPolicy);
      return row && JSON.parse(row.policy);
    },
    hasHadCatalog: async () => Boolean((await database.read(selectCatalog))[0]?.active),
    adoptPolicy: (policy) =>
      database.write(function* () {
        if (!(yield* addPolicy(policy))) return false;
        yield* dropHold("policy");
        return true;
      }),
    holdPolicy: (hold, settings) => database.write(() => storeHold(hold, settings)),
    // These two read first, so that an ordinary start writes nothing.
    async dropHeldPolicy() {
      const change = (await latest()).find(({ subject }) => subject === "policy");
      if (change && change.status !== "confirmed") await database.write(() => dropHold("policy"));
    },
    async setRefusedConfig(refusal, jobs = []) {
      if ((await refusedConfig())?.cause === refusal?.cause) return;
      await database.write(function* () {
        yield* writeSetting(REFUSED, refusal ?? null);
        for (const job of jobs) yield* scheduleJob(job);
      });
    },
    settle: (id, decision, now) => database.write(() => settle(id, decision, now, heldProducts)),
  };
}

/** Stores and announces the change, unless the same one waits already. Returns the one that is stored. */
export function* storeHold(
  { change, fingerprint, jobs }: Hold,
  settings?: GuardedSettings,
): Work<HeldChange> {
  const { subject, id, status } = change;
  const written = yield* upsertChange({
    ...{ subject, id, status, fingerprint },
    change: JSON.stringify(change),
    settings: settings ? JSON.stringify(settings) : null,
  });
  if (written.length > 0) for (const job of jobs) yield* scheduleJob(job);
  const stored = (yield* selectChanges()).map(changeOf);
  return stored.find((each) => each.subject === subject) ?? change;
}

export function* dropHold(subject: Subject): Work<undefined> {
  yield* deleteChange({ subject });
}

function* settle(
  id: string,
  decision: Decision,
  now: Instant,
  heldProducts: HeldProducts,
): Work<HeldChange | undefined> {
  // First, because an import takes its locks in this order too.
  yield* heldProducts.lock();
  const [row] = yield* updateStatus({ id, status: decision });
  if (!row) return (yield* selectChanges()).map(changeOf).find((change) => change.id === id);

  const change = changeOf(row);
  if (change.subject === "catalog") yield* heldProducts.settle(decision);
  else if (decision === "confirmed") {
    const policy = { at: now, source: change.source, settings: JSON.parse(row.settings ?? "") };
    let version = (yield* selectVersion())[0]?.version ?? 0;
    while (!(yield* addPolicy({ version: ++version, ...policy })));
  }
  return change;
}

function* addPolicy(policy: PolicyVersion): Work<boolean> {
  const row = { version: policy.version, policy: JSON.stringify(policy) };
  return (yield* insertPolicy(row)).length > 0;
}

function changeOf(row: { change: string; status: string }): HeldChange {
  return { ...JSON.parse(row.change), status: row.status };
}

const selectVersion = query(({ db, t: { policies } }) =>
  db.select({ version: policies.version }).from(policies).orderBy(desc(policies.version)).limit(1),
);

const selectPolicy = query(({ db, t: { policies } }) =>
  db.select({ policy: policies.policy }).from(policies).orderBy(desc(policies.version)).limit(1),
);

const selectCatalog = query(({ db, t }) =>
  db.select({ active: t.catalogState.active }).from(t.catalogState),
);

const insertPolicy = query(({ db, t }) =>
  db
    .insert(t.policies)
    .values(params("version", "policy"))
    .onConflictDoNothing()
    .returning({ version: t.policies.version }),
);

const selectChanges = query(({ db, t: { changes } }) =>
  db
    .select({ change: changes.change, status: changes.status })
    .from(changes)
    .orderBy(desc(changes.subject)),
);

/**
 * A discarded policy stays discarded, because every restart proposes it again. A discarded catalog
 * is held again when it comes back, because its prices may be the shop's real ones.
 */
const upsertChange = query(({ db, t: { changes } }) => {
  const columns = params("id", "status", "fingerprint", "change", "settings");
  const isKnown = sql`${changes.fingerprint} = excluded.fingerprint and (${changes.status} = 'held'
    or (${changes.status} = 'discarded' and ${changes.subject} = 'policy'))`;
  return db
    .insert(changes)
    .values({ subject: param("subject"), ...columns })
    .onConflictDoUpdate({ target: changes.subject, set: columns, setWhere: sql`not (${isKnown})` })
    .returning({ id: changes.id });
});

const updateStatus = query(({ db, t: { changes } }) =>
  db
    .update(changes)
    .set({ status: param("status") })
    .where(and(eq(changes.id, param("id")), eq(changes.status, "held")))
    .returning(),
);

const deleteChange = query(({ db, t }) =>
  db.delete(t.changes).where(eq(t.changes.subject, param("subject"))),
);
