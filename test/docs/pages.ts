import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/process.js";

const foldersIn = (parent: string) =>
  readdirSync(join(ROOT, parent), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${parent}/${name}`);

const FOLDERS = [".", "docs", ...foldersIn("docs"), "conformance", ...foldersIn("examples")];

export const PAGES = FOLDERS.flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name)),
).map((page) => ({ page, text: readFileSync(join(ROOT, page), "utf8") }));

export const FENCE = /^( *)```(\w+)\n(.*?)^\1```/gms;

/** Every fenced example in these languages. */
export function examples(...languages: string[]) {
  return PAGES.flatMap(({ page, text }) =>
    [...text.matchAll(FENCE)].map(({ 1: indent, 2: language, 3: code, index }) => ({
      page,
      place: `${page}:${text.slice(0, index).split("\n").length}`,
      language,
      code: code.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
    })),
  ).filter(({ language }) => languages.includes(language));
}
