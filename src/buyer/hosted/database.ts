// The hosted agent's own database. It shares no table and no version with a gateway's.
import { SetupError } from "../../lib/errors.js";
import type { BucketStore } from "../../lib/rate-limiter.js";
import type { Instant } from "../../lib/time.js";

/** A SQLite database. Both runtimes' drivers are synchronous, so a write is done when it returns. */
export interface AgentStorage {
  query(statement: string, ...params: (string | number | null)[]): unknown[];
  transaction(work: () => void): void;
}

export interface VisitorRow {
  /** A hash of the visitor's handle, so that a copy of the database opens no session. */
  readonly key: string;
  /** Where the visitor first came from. */
  readonly network: string;
  /** The id of its latest request for approval. */
  readonly approval: string | null;
  readonly state: string;
  /** What it counts as in `usage`. */
  readonly bytes: number;
  readonly expires_at: Instant;
}

/** The row of `usage` that sums the others. */
export const EVERY_NETWORK = "*";

/** A released migration never changes. */
const MIGRATIONS = [
  [
    `CREATE TABLE visitors (
       key TEXT PRIMARY KEY, network TEXT NOT NULL, approval TEXT, bytes INTEGER NOT NULL,
       expires_at INTEGER NOT NULL, state TEXT NOT NULL)`,
    "CREATE INDEX visitors_by_approval ON visitors (approval) WHERE approval IS NOT NULL",
    "CREATE INDEX visitors_by_expiry ON visitors (expires_at)",
    "CREATE TABLE usage (network TEXT PRIMARY KEY, bytes INTEGER NOT NULL)",
    `CREATE TABLE buckets (
       key TEXT PRIMARY KEY, tokens REAL NOT NULL, at INTEGER NOT NULL, full_at INTEGER NOT NULL)`,
    `CREATE TABLE holds (
       id INTEGER PRIMARY KEY AUTOINCREMENT, gateway TEXT NOT NULL, store TEXT NOT NULL,
       visitor TEXT NOT NULL, network TEXT NOT NULL, offer_id TEXT NOT NULL, units INTEGER NOT NULL,
       accepted_at INTEGER, ends_at INTEGER NOT NULL, due_at INTEGER, forget_at INTEGER NOT NULL)`,
    "CREATE INDEX holds_by_visitor ON holds (visitor, gateway)",
    "CREATE INDEX holds_by_network ON holds (network, gateway)",
    "CREATE INDEX holds_by_due ON holds (due_at, gateway)",
  ],
];

export class AgentDatabase {
  readonly #storage: AgentStorage;

  constructor(storage: AgentStorage) {
    this.#storage = storage;
    storage.transaction(() => this.#migrate());
  }

  /** The first value that was ever offered under this name. */
  keep(name: string, value: string): string {
    this.#storage.query("INSERT OR IGNORE INTO settings VALUES (?, ?)", name, value);
    const [row] = this.#rows<{ value: string }>("SELECT value FROM settings WHERE name = ?", name);
    return row?.value ?? value;
  }

  visitor(by: "key" | "approval", value: string, now: Instant): VisitorRow | undefined {
    const statement = `SELECT * FROM visitors WHERE ${by} = ? AND expires_at > ?`;
    return this.#rows<VisitorRow>(statement, value, now)[0];
  }

  saveVisitor({ key, network, approval, bytes, expires_at, state }: VisitorRow): void {
    this.#storage.transaction(() => {
      const [old] = this.#rows<VisitorRow>("SELECT bytes FROM visitors WHERE key = ?", key);
      this.#storage.query(
        "INSERT OR REPLACE INTO visitors VALUES (?, ?, ?, ?, ?, ?)",
        ...[key, network, approval, bytes, expires_at, state],
      );
      this.#addUsage(network, bytes - (old?.bytes ?? 0));
    });
  }

  usage(network: string): number {
    const statement = "SELECT bytes FROM usage WHERE network = ?";
    return this.#rows<{ bytes: number }>(statement, network)[0]?.bytes ?? 0;
  }

  buckets(): BucketStore {
    const rows = this.#rows<{ key: string; tokens: number; at: Instant }>("SELECT * FROM buckets");
    return {
      saved: rows.map(({ key, tokens, at }) => [key, { tokens, at }]),
      save: (key, { tokens, at }, fullAt) => {
        const statement = "INSERT OR REPLACE INTO buckets VALUES (?, ?, ?, ?)";
        this.#storage.query(statement, key, tokens, at, fullAt);
      },
    };
  }

  /** Deletes the visitors and holds that have expired, and the limits that have refilled. */
  prune(now: Instant): void {
    this.#storage.transaction(() => {
      const freed = this.#rows<VisitorRow>(
        "SELECT network, sum(bytes) AS bytes FROM visitors WHERE expires_at <= ? GROUP BY network",
        now,
      );
      for (const { network, bytes } of freed) this.#addUsage(network, -bytes);
      this.#storage.query("DELETE FROM visitors WHERE expires_at <= ?", now);
      this.#storage.query("DELETE FROM holds WHERE forget_at <= ?", now);
      this.#storage.query("DELETE FROM usage WHERE bytes = 0");
      this.#storage.query("DELETE FROM buckets WHERE full_at <= ?", now);
    });
  }

  #addUsage(network: string, bytes: number): void {
    if (bytes === 0) return;
    this.#storage.query(
      `INSERT INTO usage VALUES (?, ?), (?, ?)
       ON CONFLICT (network) DO UPDATE SET bytes = bytes + excluded.bytes`,
      ...[network, bytes, EVERY_NETWORK, bytes],
    );
  }

  #migrate(): void {
    const { query } = this.#storage;
    query("CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)");
    const version = Number(this.keep("version", "0"));
    if (version > MIGRATIONS.length) {
      throw new SetupError("The agent's database was written by a newer release. Upgrade.");
    }
    if (version === MIGRATIONS.length) return;
    for (const statement of MIGRATIONS.slice(version).flat()) query(statement);
    query("UPDATE settings SET value = ? WHERE name = 'version'", String(MIGRATIONS.length));
  }

  #rows<Row>(statement: string, ...params: (string | number)[]): Row[] {
    return this.#storage.query(statement, ...params) as Row[];
  }
}
