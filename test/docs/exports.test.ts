// Doc comments are read from the built declarations by the compiler, as a user's editor reads them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { API } from "typescript/sync";
import { expect, it } from "vitest";
import { ROOT } from "../support/process.js";
import { compile } from "./compile.js";
import { FENCE } from "./pages.js";

const PACKAGE = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const ENTRIES = Object.entries<string>(PACKAGE.exports)
  .filter(([, file]) => file.endsWith(".js"))
  .map(([entry, file]) => ({
    entry: PACKAGE.name + entry.slice(1),
    file: join(ROOT, file.replace(/js$/, "d.ts")),
  }));

/** Each export's description and examples, and the examples on its members. */
function readExports() {
  const api = new API({ cwd: ROOT });
  try {
    const files = ENTRIES.map(({ file }) => file);
    const program = api.createProgram(files, {});
    const { checker } = program.getProject();
    const examplesOn = (symbol) =>
      checker
        .getJsDocTagsOfSymbol(symbol)
        .filter(({ name }) => name === "example")
        .flatMap(({ text = "" }) => [...text.matchAll(FENCE)])
        .filter(({ 2: language }) => language === "ts")
        .map(({ 3: code }) => code);
    return ENTRIES.flatMap(({ entry, file }) =>
      checker
        .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
        .map((alias) => {
          const symbol = checker.getAliasedSymbol(alias);
          return {
            name: `${entry} ${alias.name}`,
            description: checker.getDocumentationCommentOfSymbol(symbol),
            examples: examplesOn(symbol),
            memberExamples: [...symbol.getMembers().values()].flatMap(examplesOn),
          };
        }),
    );
  } finally {
    api.close();
  }
}

const EXPORTS = readExports();

it("gives every export a description and an example", () => {
  expect(EXPORTS.length).toBeGreaterThan(40);
  const lacking = EXPORTS.filter(({ description, examples }) => !description || !examples.length);
  expect(lacking.map(({ name }) => name)).toEqual([]);
});

it("compiles every example as a whole program", async () => {
  const programs = EXPORTS.flatMap(({ name, examples, memberExamples }) =>
    [...examples, ...memberExamples].map((code, index) => ({ place: `${name} ${index}`, code })),
  );
  expect(await compile(programs)).toMatchObject({ code: 0, stdout: "" });
});
