// The policy in force, and the record of each change that waits for the merchant.

import { and, desc, eq, lt, sql } from "drizzle-orm";
import type { Decision, HeldChange, Hold, RefusedChange } from "../../core/changes/changes.js";
import {
  type ChangeStore,
  digestOf,
  type PolicyVersion,
  type Screened,
  settingsAfter,
} from "../../core/changes/policy-versions.js";
import type { Instant } from "../../lib/time.js";
import { type Database, param, params, query, type Work } from "./database.js";
import { scheduleJob } from "./jobs.js";
import { readSetting, writeSetting } from "./settings.js";

const REFUSED = "refused_configuration";
const CONFIGURED = "configured_policy";

/** Each has room for one change. `policy` is the configuration's. */
type Slot = "catalog" | "policy" | "edit";

/** Applies or undoes the held products, in the write that settles their change. */
export interface HeldProducts {
  /** Keeps an import from taking effect until the write ends. */
  lock(): Work<void>;
  settle(decision: Decision): Work<void>;
}

export function sqlChanges(database: Database, heldProducts: HeldProducts): ChangeStore {
  const latest = async (): Promise<HeldChange[]> =>
    (await database.read(selectChanges)).map(changeOf);
  const refusedConfig = (): Promise<RefusedChange | undefined> =>
    database.read(() => readSetting<RefusedChange>(REFUSED));

  const configuredPolicy = (): Promise<string | undefined> =>
    database.read(() => readSetting<string>(CONFIGURED));

  return {
    latest,
    refusedConfig,
    configuredPolicy,
    policyVersion: async () => (await database.read(selectVersion))[0]?.version ?? 0,
    policies: (page) => database.read(() => readPolicies(page)),
    hasHadCatalog: async () => Boolean((await database.read(selectCatalog))[0]?.active),
    adoptPolicy: (proposal, at) =>
      database.write(function* () {
        const adopted = yield* addPolicy(proposal, at);
        if (adopted) yield* dropHold(proposal.origin === "edit" ? "edit" : "policy");
        return adopted;
      }),
    holdPolicy: (hold, proposal) => database.write(() => storeHold(hold, proposal)),
    heldPolicies: async () =>
      (await database.read(selectProposals)).flatMap((row) =>
        row.settings ? { change: changeOf(row), proposal: JSON.parse(row.settings) } : [],
      ),
    replaceHeldPolicy: (id, next) =>
      database.write(function* () {
        const wasHeld = (yield* deleteHeld({ id })).length > 0;
        if (wasHeld && next) yield* storeHold(next.hold, next.proposal);
      }),
    // These two read first, so that an ordinary start writes nothing.
    async settleConfiguration(digest) {
      const change = (await latest()).find((each) => slotOf(each) === "policy");
      if (change && change.status !== "confirmed") await database.write(() => dropHold("policy"));
      if ((await configuredPolicy()) !== digest)
        await database.write(() => writeSetting(CONFIGURED, digest));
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
  proposal?: Screened,
): Work<HeldChange> {
  const { id, status } = change;
  const slot = slotOf(change);
  const written = yield* upsertChange({
    ...{ subject: slot, id, status, fingerprint },
    change: JSON.stringify(change),
    settings: proposal ? JSON.stringify(proposal) : null,
  });
  if (written.length > 0) for (const job of jobs) yield* scheduleJob(job);
  const stored = (yield* selectChanges()).map(changeOf);
  return stored.find((each) => slotOf(each) === slot) ?? change;
}

export function* dropHold(slot: Slot): Work<undefined> {
  yield* deleteChange({ subject: slot });
}

function slotOf({ subject, isEdit }: HeldChange): Slot {
  return isEdit ? "edit" : subject;
}

function* settle(
  id: string,
  decision: Decision,
  now: Instant,
  heldProducts: HeldProducts,
): Work<HeldChange | undefined> {
  // First, because an import takes its locks in this order too.
  yield* heldProducts.lock();
  const [row] = yield* updateStatus({ id, from: "held", status: decision });
  if (!row) return (yield* selectChanges()).map(changeOf).find((change) => change.id === id);

  const change = changeOf(row);
  if (!row.settings) {
    yield* heldProducts.settle(decision);
    return change;
  }
  const proposal: Screened = JSON.parse(row.settings);
  if (decision === "discarded") {
    // The merchant has chosen between the two policies, so the file's is not proposed again.
    if ("conflict" in change.causes) yield* noteConfigured(proposal);
    return change;
  }
  if (yield* addPolicy(proposal, now)) return change;
  yield* updateStatus({ id, from: decision, status: "held" });
  return undefined;
}

/** The version's number is the table's key, so of two proposals on one base only one is added. */
function* addPolicy(proposal: Screened, at: Instant): Work<PolicyVersion | undefined> {
  const { baseVersion, source, note } = proposal;
  const [base] = yield* readPolicies({ before: baseVersion + 1, limit: 1 });
  const version = baseVersion + 1;
  const added = { version, at, source, note, settings: settingsAfter(base?.settings, proposal) };
  if ((yield* insertPolicy({ version, policy: JSON.stringify(added) })).length === 0)
    return undefined;
  yield* noteConfigured(proposal);
  return added;
}

function* noteConfigured({ origin, settings }: Screened): Work<void> {
  if (origin === "configuration" && settings.policy)
    yield* writeSetting(CONFIGURED, digestOf(settings.policy));
}

function* readPolicies(page: { before?: number; limit: number }): Work<PolicyVersion[]> {
  const rows = yield* selectPolicies({ ...page, before: page.before ?? Number.MAX_SAFE_INTEGER });
  return rows.map(({ policy }) => JSON.parse(policy));
}

function changeOf(row: { change: string; status: string }): HeldChange {
  return { ...JSON.parse(row.change), status: row.status };
}

const selectVersion = query(({ db, t: { policies } }) =>
  db.select({ version: policies.version }).from(policies).orderBy(desc(policies.version)).limit(1),
);

const selectPolicies = query(({ db, t: { policies } }) =>
  db
    .select({ policy: policies.policy })
    .from(policies)
    .where(lt(policies.version, param("before")))
    .orderBy(desc(policies.version))
    .limit(sql.placeholder("limit")),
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

const selectProposals = query(({ db, t: { changes } }) =>
  db.select().from(changes).where(eq(changes.status, "held")),
);

/**
 * A discarded configuration stays discarded, because every restart proposes it again. A discarded catalog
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
    .where(and(eq(changes.id, param("id")), eq(changes.status, param("from"))))
    .returning(),
);

const deleteHeld = query(({ db, t: { changes } }) =>
  db
    .delete(changes)
    .where(and(eq(changes.id, param("id")), eq(changes.status, "held")))
    .returning({ id: changes.id }),
);

const deleteChange = query(({ db, t }) =>
  db.delete(t.changes).where(eq(t.changes.subject, param("subject"))),
);
