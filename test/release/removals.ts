import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Throws if a line of a released list is gone and the changelog does not name it. The changelog must
 * give the whole line in backticks, because a bare word such as `catalog` would match any prose.
 */
export function checkRemovals(root: string, list: string, current: readonly string[]) {
  const path = `test/release/surface/${list}.txt`;
  const released = readFileSync(join(root, path), "utf8").split(/\r?\n/).filter(Boolean);
  const changelogPath = join(root, "CHANGELOG.md");
  const changelog = existsSync(changelogPath) ? readFileSync(changelogPath, "utf8") : "";
  const unnamed = released
    .filter((line) => !current.includes(line))
    .map((line) => `\`${line}\``)
    .filter((quoted) => !changelog.includes(quoted));
  if (unnamed.length > 0) {
    throw new Error(
      `These lines of ${path} are released, and are now gone. Restore them, or name each in ` +
        `CHANGELOG.md exactly as below, with its upgrade step:\n${unnamed.join("\n")}`,
    );
  }
}
