import { hashOf } from "../../../../lib/crypto.js";
import { POLICY_STYLE } from "./policy-style.js";

/** Turns the rows of such a table into blocks. */
const stacked = (table: string): string => `
  ${table} td:first-child, ${table} td.long { min-width: 0; }
  ${table} thead { display: none; }
  ${table} tr { display: grid; grid-template-columns: repeat(3, minmax(min-content, 1fr)); gap: 0.25rem 0.75rem; padding: 0.625rem 0; border-top: 1px solid var(--line); }
  ${table} td, ${table} time { padding: 0; border: 0; text-align: left; white-space: normal; }
  ${table} td.long { grid-column: span 2; }
  ${table} td.long + .figure:not(:last-child) { grid-column: 1; }
  ${table} td:first-child { grid-column: 1 / -1; font-weight: 600; }
  ${table} .score svg { flex-basis: 3rem; width: 3rem; }
  ${table} tr:has(form) td:first-child { grid-column: 1 / 3; align-self: center; }
  ${table} td + td::before { content: attr(data-label); display: block; color: var(--soft); font-size: 0.75rem; }
  ${table} tr > td:last-child:has(form) { grid-area: 1 / 3; }
  ${table} tr > td:last-child:has(form)::before { content: none; }
`;

export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --line: #e1e4ea; --edge: #868e9c; --ink: #171c26; --soft: #576072;
  --accent: #2450c8; --on-accent: #fff; --accent-bg: #e9effe;
  --good: #11653f; --good-bg: #e2f5ea; --warn: #734a00; --warn-bg: #fff3d6; --bad: #a8231b; --bad-bg: #fdeae8;
  --offers: #cbd8f7; --accepts: #6b8fec; --redemptions: #172f78;
  --gutter: max(1rem, (100% - 70rem) / 2);
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101319; --card: #191d26; --line: #2b313e; --edge: #6f7889; --ink: #e8ebf1; --soft: #a2abbc;
    --accent: #93b1ff; --on-accent: #101319; --accent-bg: #1f2b4b;
    --good: #7fdcab; --good-bg: #14301f; --warn: #f3cb78; --warn-bg: #362a0e; --bad: #ffa29b; --bad-bg: #3d1a18;
    --offers: #303e66; --accepts: #5a7fe0; --redemptions: #dbe5ff;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: break-word;
  font: 0.9375rem/1.5 -apple-system, BlinkMacSystemFont, "Segoe UI", Inter, Roboto, Arial, sans-serif; }
h1, h2, h3, p, dl, dd, ol, ul, blockquote { margin: 0; padding: 0; }
h1 { font-size: 1.5rem; line-height: 1.25; letter-spacing: -0.01em; }
h2 { font-size: 1.0625rem; }
h3 { font-size: 1em; }
a { color: var(--accent); text-underline-offset: 0.15em; }
td a, h2 a, .heading a, .pager a { text-decoration: none; }
a:hover { text-decoration: underline; }
small { display: block; color: var(--soft); font-size: 0.8125rem; font-weight: 400; letter-spacing: 0; }
code { font-size: 0.875em; }
.links { display: flex; flex-wrap: wrap; gap: 0.25rem 1.25rem; color: var(--soft); }
time { white-space: nowrap; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.skip { position: absolute; top: -4rem; padding: 0.5rem; background: var(--card); }
.skip:focus { top: 0.5rem; }

header { display: grid; grid-template-columns: 1fr auto; gap: 0.25rem 1rem; align-items: center;
  padding: 0.75rem var(--gutter) 0; background: var(--card); border-bottom: 1px solid var(--line); }
.brand { font-weight: 700; font-size: 1.0625rem; line-height: 1.25; }
.switches { display: flex; gap: 0.25rem; }
nav { grid-column: 1 / -1; display: flex; gap: 0 1.5rem; }
nav a { padding: 0.6rem 0; color: var(--soft); text-decoration: none; border-bottom: 2px solid transparent; }
nav a:hover { color: var(--ink); text-decoration: none; }
nav a[aria-current] { color: var(--ink); font-weight: 600; border-color: var(--accent); }
main, .card { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; align-content: start; }
main { padding: 1.25rem var(--gutter); }
footer { padding: 0 var(--gutter) 2rem; color: var(--soft); font-size: 0.8125rem; }
.heading { display: flex; flex-wrap: wrap; gap: 0.25rem 1.25rem; align-items: baseline; }
.heading > * { min-width: 0; }
.heading > :first-child { margin-right: auto; }
.card, .tiles .figures > div { padding: 1.125rem 1.25rem; background: var(--card);
  border: 1px solid var(--line); border-radius: 0.625rem; box-shadow: 0 1px 2px #171c260a; }
.narrow { width: min(28rem, 100% - 2rem); margin: 14vh auto 0; padding: 1.75rem; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 1rem; }
.verdict { max-width: 52rem; font-size: 1.1875rem; line-height: 1.4; }
.verdict.pays { color: var(--good); }
.verdict.costs { color: var(--bad); }
.card > a { width: fit-content; }
.hint { color: var(--soft); }
h1 + .hint, h2 + .hint { margin-top: -0.75rem; }
.empty { display: block; padding: 1.5rem max(1rem, (100% - 36rem) / 2); color: var(--soft); text-align: center; text-wrap: balance; }
.card > .empty { border-radius: 0.45rem; background: var(--page); }
.empty code { display: inline-block; color: var(--ink); }

.banner, .caution { padding: 0.625rem 1.25rem; border-radius: 0.625rem; background: var(--accent-bg); }
.banner { display: flex; flex-wrap: wrap; gap: 0.5rem 1rem; align-items: center; }
.banner > p { flex: 1 1 9rem; }
.banner > *, .facts > *, .brand { min-width: 0; }
.banner > span { flex: 1; }
.waiting, .caution, .badge.in_review, .badge.not_decided { background: var(--warn-bg); color: var(--warn); }
.good, .badge.redeemed, .badge.approved { background: var(--good-bg); color: var(--good); }
.bad, .badge.rejected, .badge.declined { background: var(--bad-bg); color: var(--bad); }
.badge { padding: 0.15rem 0.6rem; border-radius: 1rem; font-size: 0.8125rem; font-weight: 600; white-space: nowrap; }
.badge.open, .badge.accepted { background: var(--accent-bg); color: var(--accent); }
.badge.open { background: none; box-shadow: inset 0 0 0 1px; }
.badge.expired { background: var(--line); color: var(--soft); }

.figures { display: flex; flex-wrap: wrap; gap: 1rem; }
.figures > div { flex: 1 1 20%; }
dt { color: var(--soft); font-size: 0.8125rem; }
.figures dd { font-size: 1.5rem; font-weight: 650; letter-spacing: -0.01em; }
.facts { display: flex; flex-wrap: wrap; gap: 0.75rem 2.5rem; }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.55rem 0.625rem; text-align: left; }
th { padding-top: 0; color: var(--soft); font-size: 0.8125rem; font-weight: 400; white-space: nowrap; }
td { border-top: 1px solid var(--line); }
/* Only a column of free text may shrink below its longest word, and it keeps room for ordinary ones. */
td:first-child, td.long { overflow-wrap: anywhere; }
td:first-child { min-width: 12rem; }
td.long { min-width: 9rem; }
tr > :first-child { padding-left: 0; }
tr > :last-child { padding-right: 0; }
.figure { text-align: right; white-space: nowrap; }
td button { min-height: 2rem; padding: 0.2rem 0.7rem; font-size: 0.875rem; }
.figure .fields { justify-content: end; }
.score { display: flex; gap: 0.5rem; align-items: center; white-space: nowrap; }
.score svg { flex: 0 1 7rem; min-width: 0; height: 6px; border-radius: 3px; background: var(--line); fill: var(--accepts); }
.pager { display: flex; }
.pager:empty, .timeline:empty { display: none; }
.pager [rel="next"] { margin-left: auto; }
summary { width: fit-content; color: var(--accent); cursor: pointer; }
details table, details .hint, details form { margin-top: 0.75rem; }

.fields, .decision { display: flex; flex-wrap: wrap; gap: 0.75rem; align-items: end; }
.fields.row { flex-basis: 100%; }
.decision { gap: 0.75rem 2rem; padding-top: 1rem; border-top: 1px solid var(--line); }
td form + form { margin-top: 0.375rem; }
.decision > :last-child { margin-left: auto; }
.decision .fields { flex-wrap: nowrap; }
label { display: grid; flex: 1 1 8.5rem; gap: 0.2rem; min-width: 0; color: var(--soft); font-size: 0.8125rem; }
label.wide { flex: 4 1 14rem; align-self: start; }
input, select, textarea, button, .button { min-height: 2.375rem; padding: 0.4rem 0.75rem; border: 1px solid var(--edge);
  border-radius: 0.45rem; background: var(--card); color: var(--ink); font: inherit; font-size: 0.9375rem; }
input, select { height: 2.375rem; }
input, select, textarea { width: 100%; min-width: 0; }
textarea { resize: vertical; }
::placeholder { color: var(--edge); }
button, .button { padding-inline: 0.9rem; font-weight: 600; white-space: nowrap; text-decoration: none; cursor: pointer; }
button:hover, .button:hover { filter: brightness(0.95); text-decoration: none; }
[aria-invalid] { border-color: var(--bad); box-shadow: 0 0 0 1px var(--bad); }
.primary { border-color: var(--accent); background: var(--accent); color: var(--on-accent); }
.danger { color: var(--bad); }
.quiet { border-color: transparent; color: var(--soft); font-weight: 400; }

.chart { height: 13.5rem; padding: 1rem 0 1.5rem 2.5rem; }
.chart svg { width: 100%; height: 100%; overflow: visible; }
.chart line { stroke: var(--line); }
.chart text { fill: var(--soft); font-size: 0.75rem; }
.chart rect { fill: var(--series); }
.chart polygon { fill: var(--offers); opacity: 0.7; }
.chart polyline { fill: none; stroke: var(--redemptions); stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.chart .zero { stroke: var(--edge); }
.offers { --series: var(--offers); }
.accepts { --series: var(--accepts); }
.redemptions { --series: var(--redemptions); }
.legend { display: flex; gap: 1rem; justify-content: end; margin-top: -2.375rem; list-style: none; color: var(--soft); font-size: 0.8125rem; }
.legend.below { flex-wrap: wrap; gap: 0 1rem; justify-content: start; margin: 0 0 -1rem; }
.legend li::before { content: ""; display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.4em;
  border-radius: 2px; background: var(--series); }

.checklist { display: grid; gap: 0.625rem; list-style: none; }
.checklist li { display: grid; grid-template-columns: 4rem minmax(0, 1fr); gap: 0.75rem; align-items: baseline; }
.checklist .badge { text-align: center; }

.timeline { margin: 0.25rem 0 0 0.3rem; list-style: none; }
.timeline li { position: relative; padding: 0 0 1.25rem 1.25rem; border-left: 2px solid var(--line); }
.timeline li:last-child { padding-bottom: 0; border-color: transparent; }
.timeline li::before { content: ""; position: absolute; top: 0; left: -6px; width: 10px; height: 10px; box-sizing: content-box;
  border-block: 0.4rem solid var(--card); border-radius: 5px / 0.7rem; background: var(--accent); }
.timeline time { color: var(--soft); font-size: 0.8125rem; }
.timeline table { margin-top: 0.5rem; font-size: 0.875rem; }
.timeline th { padding-bottom: 0.2rem; }
blockquote { white-space: pre-wrap; font-style: italic; }

@media (max-width: 52rem) {
  nav { flex-wrap: wrap; gap: 0; }
  nav a { flex: 1 0 auto; padding: 0.5rem 0.3rem; text-align: center; font-size: 0.875rem; }
  .heading > h1 { flex-basis: 100%; }
  .waiting { font-size: 0.875rem; }
  .waiting strong { display: block; }
  .switches button { padding-inline: 0.6rem; }
  .card, .tiles .figures > div, .banner, .caution { padding-inline: 0.875rem; }
  .figures { gap: 0.75rem; }
  .figures > div { flex-basis: 40%; }
  .figures dd { font-size: 1.25rem; }
  input, select, textarea { font-size: 1rem; }
  .legend { justify-content: start; margin-top: -0.5rem; }
  .decision > *, .decision > * > button:nth-child(2) { flex: 1 1 100%; }
  td:first-child, td.long { min-width: 7rem; }
  ${stacked(".stacks")}
}
@media (max-width: 68rem) { ${stacked(".stacks-early")} }
${POLICY_STYLE}`;

/** Goes in the stylesheet's URL, so that a browser can cache it until it changes. */
export const STYLE_VERSION = hashOf(STYLE).slice(0, 10);
