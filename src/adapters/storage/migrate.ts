import { SetupError } from "../../lib/errors.js";

/** One migration's statements. */
export type Migration = readonly string[];

export const CREATE_VERSIONS =
  "create table if not exists schema_versions (version integer primary key)";
export const READ_VERSION = "select coalesce(max(version), 0) as version from schema_versions";

/** The statements that bring a database from `version` to the present. Run them in one transaction. */
export function upgrade(migrations: readonly Migration[], version: number): string[] {
  if (version > migrations.length) {
    throw new SetupError(
      `The database was written by a newer release (format ${version}; this release reads up to ` +
        `${migrations.length}). Upgrade agent-offers, or restore a backup. Nothing was changed.`,
    );
  }
  return migrations
    .map((statements, index) => [
      ...statements,
      `insert into schema_versions values (${index + 1})`,
    ])
    .slice(version)
    .flat();
}
