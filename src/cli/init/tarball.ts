import { exec } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { errorText, SetupError } from "../../lib/errors.js";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

export const manifest: {
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
  readonly devDependencies: Readonly<Record<string, string>>;
} = createRequire(import.meta.url)(join(ROOT, "package.json"));

export const TARBALL = `${manifest.name}-${manifest.version}.tgz`;

/** This very package, for a project to install: it is on no registry. */
export async function packSelf(): Promise<Buffer> {
  if (!existsSync(join(ROOT, "dist"))) throw new SetupError("Run `npm run build` first.");
  const stage = await mkdtemp(join(tmpdir(), "agent-offers-pack-"));
  try {
    for (const name of [...manifest.files, "LICENSE", "README.md"]) {
      if (existsSync(join(ROOT, name)))
        await cp(join(ROOT, name), join(stage, name), { recursive: true });
    }
    // A copy without scripts, because npm would run `prepare`, and an installed package has no source.
    await writeFile(
      join(stage, "package.json"),
      JSON.stringify({ ...manifest, scripts: undefined }, null, 2),
    );
    await promisify(exec)("npm pack --loglevel=error --no-update-notifier --pack-destination .", {
      cwd: stage,
    });
    return await readFile(join(stage, TARBALL));
  } catch (error) {
    throw new SetupError(
      `The package could not be packed, so nothing was written: ${errorText(error)}`,
    );
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
