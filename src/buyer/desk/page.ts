// The empty pages. A script from browser/ fills their regions.
import { html } from "hono/html";

export type Html = ReturnType<typeof html>;

/** How the desk's script is being used: by `desk` or `mcp`, at a hosted agent, or for one approval. */
export type DeskKind = "local" | "hosted" | "link";

interface PageParts {
  readonly title: string;
  readonly tagline?: string;
  readonly kind?: DeskKind;
  readonly script?: string;
  readonly isNarrow?: boolean;
  readonly main: Html;
}

export const DECISION_REGIONS: Html = html`<div id="decision"></div>
  <div id="orders"></div>
  <section id="offers" aria-label="Offers"></section>`;

export const DESK_REGIONS: Html = html`${DECISION_REGIONS}
  <div class="pair">
    <section id="mandate" class="panel" aria-label="Mandate"></section>
    <section id="audit-trail" class="panel" aria-label="Audit trail"></section>
  </div>`;

export function page({ title, tagline, kind, script, isNarrow, main }: PageParts): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/desk.css">
${script && html`<script src="${script}" defer></script>`}
</head>
<body data-kind="${kind}" class="${isNarrow ? "narrow" : ""}">
<header>
  <h1>${title}</h1>
  ${tagline && html`<p>${tagline}</p>`}
</header>
<main>
  ${script && html`<noscript>This page needs JavaScript.</noscript>`}
  <p id="trouble" class="panel notice said" role="alert"></p>
  ${main}
</main>
</body>
</html>`;
}
