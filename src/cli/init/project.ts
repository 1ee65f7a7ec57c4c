// Writes the project's folder: the configuration, a package.json, and this package to install.

import { exec } from "node:child_process";
import { existsSync } from "node:fs";
import { appendFile, cp, lstat, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Secrets } from "../../lib/secrets.js";
import { SECRETS_FILE, secretsText } from "../../runtime/node/secrets-file.js";
import { RECORD_SUFFIX } from "../../runtime/node/store-record.js";
import type { Plan } from "./plan.js";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

export const manifest: {
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
  readonly scripts: Readonly<Record<string, string>>;
  readonly devDependencies: Readonly<Record<string, string>>;
} = createRequire(import.meta.url)(join(ROOT, "package.json"));

export const TARBALL = `${manifest.name}-${manifest.version}.tgz`;

export interface Written {
  readonly created: readonly string[];
  /** The folder had these already, so they were not replaced. */
  readonly kept: readonly string[];
}

export interface Project extends Pick<Plan, "dir" | "runtime"> {
  readonly isInstalled?: boolean;
  /** Instead of a gateway's. */
  readonly scripts?: Readonly<Record<string, string>>;
}

/** Files by their paths in the project's folder. */
export type Files = Readonly<Record<string, string>>;

/**
 * Makes sure that these files can be written, and packs the package, before anything is changed in
 * the shop. The function that it returns replaces nothing, and writes all of the files or none.
 */
export async function prepareProject(
  project: Project,
  own: Files,
): Promise<(secrets?: Secrets) => Promise<Written>> {
  const { dir } = project;
  const taken = await existing(dir, [...Object.keys(own), SECRETS_FILE]);
  if (taken.length > 0) {
    const lines = taken.map((name) => `${join(dir, name)} already exists.`);
    throw new SetupError(
      `${lines.join("\n")}\nNothing was written. Choose another folder with --dir.`,
    );
  }

  const kept = await existing(dir, ["package.json", ".gitignore", TARBALL]);
  const files = Object.entries({
    ...own,
    "package.json": packageJson(project),
    ".gitignore": `${[...ignored(project), SECRETS_FILE].join("\n")}\n`,
    ...(!project.isInstalled && !kept.includes(TARBALL) && { [TARBALL]: await packSelf() }),
  }).filter(([name]) => !kept.includes(name));

  return async (secrets) => {
    const created: string[] = [];
    async function create(name: string, content: string | Buffer, mode?: number): Promise<void> {
      await mkdir(dirname(join(dir, name)), { recursive: true });
      await writeFile(join(dir, name), content, { flag: "wx", mode });
      created.push(name);
    }
    try {
      for (const [name, content] of files) await create(name, content);
      if (secrets) await create(SECRETS_FILE, secretsText(secrets), 0o600);
      if (kept.includes(".gitignore"))
        await appendFile(join(dir, ".gitignore"), `\n${SECRETS_FILE}\n`);
    } catch (error) {
      for (const name of created) await rm(join(dir, name));
      throw new SetupError(`${dir} cannot be written to: ${errorText(error)}`);
    }
    return { created, kept };
  };
}

/** The dependencies that the folder's own package.json names, and that are installed there. */
export async function installedIn(dir: string): Promise<string[]> {
  const names = await readFile(join(dir, "package.json"), "utf8")
    .then((text) => Object.keys(JSON.parse(text).dependencies))
    .catch(() => []);
  return existing(join(dir, "node_modules"), names);
}

export function ignored({ runtime }: Pick<Plan, "runtime">): string[] {
  // Backups hold the store's keys. The last release's were SQLite files.
  const backups = ["/backups", "*.backup", "*.sqlite*", "*.dump", "*.partial"];
  return runtime === "node"
    ? ["node_modules", "/data", `*${RECORD_SUFFIX}`, ...backups]
    : ["node_modules", ".wrangler", ".dev.vars", ...backups];
}

function packageJson({ runtime, scripts }: Project): string {
  const isNode = runtime === "node";
  const run = isNode
    ? { start: "agent-offers serve" }
    : { deploy: "agent-offers check --offline --secrets-elsewhere && wrangler deploy" };
  const project = {
    private: true,
    type: "module",
    scripts: scripts ?? run,
    dependencies: { [manifest.name]: `file:${TARBALL}` },
    devDependencies: isNode ? undefined : { wrangler: manifest.devDependencies.wrangler },
  };
  return `${JSON.stringify(project, null, 2)}\n`;
}

/** Packs this package for the project to install, because it is not on any registry. */
async function packSelf(): Promise<Buffer> {
  if (!existsSync(join(ROOT, "dist"))) throw new SetupError("Run `npm run build` first.");
  const stage = await mkdtemp(join(tmpdir(), "agent-offers-pack-"));
  try {
    for (const name of [...manifest.files, "LICENSE", "README.md"]) {
      if (existsSync(join(ROOT, name))) {
        await cp(join(ROOT, name), join(stage, name), { recursive: true });
      }
    }
    // The other scripts are left out: npm would run `prepare`, which needs source that an installed
    // copy lacks.
    const scripts = { postinstall: manifest.scripts.postinstall };
    await writeFile(join(stage, "package.json"), JSON.stringify({ ...manifest, scripts }, null, 2));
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

async function existing(dir: string, names: readonly string[]): Promise<string[]> {
  const found = await Promise.all(
    names.map((name) => lstat(join(dir, name)).catch(() => undefined)),
  );
  return names.filter((_, index) => found[index]);
}
