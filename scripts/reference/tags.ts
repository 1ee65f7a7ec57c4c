// Routes and environment variables have no declaration to comment on, so a tag in a nearby doc
// comment describes each: `@route GET /path` or `@variable NAME`, and then the text.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const SRC = fileURLToPath(new URL("../../src/", import.meta.url));

export const SOURCES = readdirSync(SRC, { recursive: true, encoding: "utf8" })
  .filter((file) => /(?<!\.generated)\.tsx?$/.test(file))
  .sort()
  .map((file) => ({ file: file.replaceAll("\\", "/"), text: readFileSync(SRC + file, "utf8") }));

const COMMENTS = SOURCES.flatMap(({ file, text }) =>
  [...text.matchAll(/^ *\/\*\*.*?\*\//gms)].map(([comment]) => ({ file, text: prose(comment) })),
);

/** A doc comment's text, on one line. */
export function prose(comment: string): string {
  return comment
    .replace(/^\s*\/\*\*|\*\/\s*$/g, "")
    .replace(/\s*\n\s*(\* |\*$)?/gm, " ")
    .replace(/ +/g, " ")
    .trim();
}

function tagged(start: string): { file: string; name: string; text: string }[] {
  const pattern = new RegExp(`${start} (.*?)(?= @|$)`, "g");
  return COMMENTS.flatMap(({ file, text: comment }) =>
    [...comment.matchAll(pattern)].map(([, name = "", text = ""]) => ({ file, name, text })),
  );
}

export const ROUTE_TAGS = tagged("@route (\\S+ \\S+)");
export const VARIABLE_TAGS = tagged("@variable (\\S+)");

/** Every variable that the source names, described or not. */
export function variableNames(): string[] {
  const pattern =
    /\bAGENT_OFFERS_[A-Z\d_]+|\b(ANTHROPIC|OPENAI|SHOPIFY|STRIPE|WOOCOMMERCE|[AU]CP_(API|WEBHOOK)|DATABASE)_(\w+_)?(TOKEN|SECRET|KEY|ID|URL)\b/g;
  return [...new Set(SOURCES.flatMap(({ text }) => text.match(pattern) ?? []))].sort();
}
