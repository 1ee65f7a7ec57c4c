// Writes the next migration if the tables have changed, then embeds all of them in the source,
// because a Worker cannot read files. With --check it fails instead of writing.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tables as postgresTables } from "../src/adapters/storage/postgres/database.js";
import { tables as sqliteTables } from "../src/adapters/storage/sqlite/runner.js";
import { emit } from "./emit.js";

// The ES module build of drizzle-kit's API cannot load its own dependencies.
const kit = createRequire(import.meta.url)("drizzle-kit/api");

/** Their rows are small, so SQLite keeps them in the key's own tree and writes half as much. */
const KEY_ORDERED = /^CREATE TABLE `(events|nonces|codes|holds|search_terms|waiting_reviews)`/;

const withoutRowid = (statement: string) =>
  KEY_ORDERED.test(statement) ? statement.replace(/\);\s*$/, ") WITHOUT ROWID;") : statement;

const DIALECTS = {
  sqlite: {
    tables: sqliteTables,
    snapshot: (tables: object) => kit.generateSQLiteDrizzleJson(tables, undefined, "snake_case"),
    diff: async (before: object, after: object) =>
      (await kit.generateSQLiteMigration(before, after)).map(withoutRowid),
  },
  postgres: {
    tables: postgresTables,
    snapshot: (tables: object) =>
      kit.generateDrizzleJson(tables, undefined, undefined, "snake_case"),
    diff: kit.generateMigration,
  },
};

const BREAK = "\n--> statement-breakpoint\n";

for (const [dialect, { tables, snapshot, diff }] of Object.entries(DIALECTS)) {
  const folder = `migrations/${dialect}`;
  mkdirSync(folder, { recursive: true });
  const files = () =>
    readdirSync(folder)
      .filter((name) => name.endsWith(".sql"))
      .sort();
  const last = `${folder}/snapshot.json`;
  const before = existsSync(last) ? JSON.parse(readFileSync(last, "utf8")) : await snapshot({});
  const after = await snapshot(tables);

  const statements: string[] = await diff(before, after);
  if (statements.length > 0) {
    const name = `${String(files().length + 1).padStart(4, "0")}.sql`;
    emit(`${folder}/${name}`, `${statements.map((text) => text.trim()).join(BREAK)}\n`);
    emit(last, `${JSON.stringify(after, null, 2)}\n`);
  }

  const all = files().map((name) => readFileSync(`${folder}/${name}`, "utf8").trim().split(BREAK));
  emit(
    `src/adapters/storage/${dialect}/migrations.generated.ts`,
    `// Generated from ${folder} by \`npm run generate\`.\n` +
      `export const migrations: readonly (readonly string[])[] = ${JSON.stringify(all, null, 2)};\n`,
  );
}
