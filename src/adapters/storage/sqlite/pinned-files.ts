// A file that is deleted, moved or replaced stays open and takes writes, which no restart will find.

import { statSync } from "node:fs";

export class PinnedFiles {
  readonly #pinned: readonly (readonly [path: string, identity: string | undefined])[];
  #wasMissing = false;

  constructor(paths: readonly string[]) {
    this.#pinned = paths.map((path) => [path, identityOf(path)]);
  }

  /** Throws unless each path still leads to the file that it first did. */
  check(): void {
    const [path] = this.#pinned.find(([path, identity]) => identityOf(path) !== identity) ?? [];
    this.#wasMissing = path !== undefined;
    if (path === undefined) return;
    throw new Error(
      `${path} was deleted, moved or replaced while the gateway was running. ` +
        "Move it back, or stop the gateway and restore a backup.",
    );
  }

  /** Costs nothing until a check has failed. */
  checkIfMissing(): void {
    if (this.#wasMissing) this.check();
  }
}

function identityOf(path: string): string | undefined {
  const file = statSync(path, { bigint: true, throwIfNoEntry: false });
  return file && `${file.dev} ${file.ino}`;
}
