import { lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { errorText, SetupError } from "../../lib/errors.js";
import { CONFIG_FILE } from "./config-text.js";
import type { Plan } from "./plan.js";
import { manifest, packSelf, TARBALL } from "./tarball.js";
import { workerFiles } from "./worker-files.js";

export interface Written {
  readonly created: readonly string[];
  /** The folder had these already, and they are as they were. */
  readonly kept: readonly string[];
}

export function ignored({ runtime }: Plan): string[] {
  return runtime === "node"
    ? ["node_modules", "/data"]
    : ["node_modules", ".wrangler", ".dev.vars"];
}

function packageJson({ runtime }: Plan): string {
  const isNode = runtime === "node";
  const run = isNode
    ? { start: "agent-offers serve" }
    : { deploy: "agent-offers check --offline && wrangler deploy" };
  const project = {
    private: true,
    type: "module",
    scripts: run,
    dependencies: { [manifest.name]: `file:${TARBALL}` },
    devDependencies: isNode ? undefined : { wrangler: manifest.devDependencies.wrangler },
  };
  return `${JSON.stringify(project, null, 2)}\n`;
}

/** Overwrites nothing, and writes all of its files or none. */
export async function writeProject(plan: Plan, config: string): Promise<Written> {
  const { dir } = plan;
  const own = { [CONFIG_FILE]: config, ...(plan.runtime === "workers" && workerFiles(plan)) };
  const taken = await existing(dir, Object.keys(own));
  if (taken.length > 0) {
    const lines = taken.map((name) => `${join(dir, name)} already exists.`);
    throw new SetupError(
      `${lines.join("\n")}\nNothing was written. Choose another folder with --dir.`,
    );
  }

  const kept = await existing(dir, ["package.json", ".gitignore", TARBALL]);
  const files = Object.entries({
    ...own,
    "package.json": packageJson(plan),
    ".gitignore": `${ignored(plan).join("\n")}\n`,
    [TARBALL]: kept.includes(TARBALL) ? "" : await packSelf(),
  }).filter(([name]) => !kept.includes(name));

  const created: string[] = [];
  try {
    await mkdir(dir, { recursive: true });
    for (const [name, content] of files) {
      await writeFile(join(dir, name), content, { flag: "wx" });
      created.push(name);
    }
  } catch (error) {
    for (const name of created) await rm(join(dir, name));
    throw new SetupError(`${dir} cannot be written to: ${errorText(error)}`);
  }
  return { created, kept };
}

async function existing(dir: string, names: readonly string[]): Promise<string[]> {
  const found = await Promise.all(
    names.map((name) => lstat(join(dir, name)).catch(() => undefined)),
  );
  return names.filter((_, index) => found[index]);
}
