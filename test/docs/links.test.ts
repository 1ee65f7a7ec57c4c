import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "../support/process.js";
import { FENCE, PAGES } from "./pages.js";

function anchorsOf(file: string) {
  const text = PAGES.find(({ page }) => page === file)?.text ?? "";
  return [...text.replace(FENCE, "").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );
}

it("links only to files and headings that exist", () => {
  const broken = PAGES.flatMap(({ page, text }) =>
    [...text.replace(FENCE, "").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, target, anchor]) => {
        const file = target ? join(dirname(page), target) : page;
        return !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
      })
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
});

it("lists every page of the manual in the README", () => {
  const readme = PAGES.find(({ page }) => page === "README.md")?.text ?? "";
  const manual = PAGES.map(({ page }) => page).filter((page) => page.startsWith("docs/"));
  expect(manual.filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});
