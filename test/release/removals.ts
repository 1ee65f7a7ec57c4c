import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Throws if a line of a released list is gone and the changelog does not name it. An item that begins
 * with "Removed" must give the whole line in backticks, so that a passing mention allows nothing.
 */
export function checkRemovals(root: string, list: string, current: readonly string[]) {
  const path = `test/release/surface/${list}.txt`;
  const released = readFileSync(join(root, path), "utf8").split(/\r?\n/).filter(Boolean);
  const changelogPath = join(root, "CHANGELOG.md");
  const changelog = existsSync(changelogPath) ? readFileSync(changelogPath, "utf8") : "";
  const removals = changelog.match(/^- Removed .*(\r?\n {2}.*)*/gm)?.join("\n") ?? "";
  const unnamed = released
    .filter((line) => !current.includes(line))
    .map((line) => `\`${line}\``)
    .filter((quoted) => !removals.includes(quoted));
  if (unnamed.length > 0) {
    throw new Error(
      `These lines of ${path} are released, and are now gone. Restore them, or name each in ` +
        `CHANGELOG.md exactly as below, in an item that begins "- Removed", with its upgrade step:\n${unnamed.join("\n")}`,
    );
  }
}
