export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f5f2; --panel: #fff; --ink: #1b1f23; --soft: #565e66; --line: #d9dbd6;
  --action: #1a4fc4; --on-action: #fff; --good: #11693a; --bad: #a3261c;
  --ask: #fff7df; --ask-line: #b97d00;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171a; --panel: #1e2226; --ink: #eceeef; --soft: #a7afb7; --line: #394047;
    --action: #8fb4ff; --on-action: #10131a; --good: #6fd49b; --bad: #ff9c92;
    --ask: #33290d; --ask-line: #e0a92e;
  }
}
* { box-sizing: border-box; }
[hidden], main > :empty, #found:empty, .fault:empty, .reading:empty { display: none !important; }
body {
  max-width: 72rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; overflow-wrap: anywhere;
  background: var(--page); color: var(--ink); font: 1rem/1.45 system-ui, sans-serif;
}
h1, h2, h3, p, ul, ol, dl, dd { margin: 0; padding: 0; }
h1 { font-size: 1.35rem; } h2 { font-size: 1.15rem; } h3 { font-size: 1.05rem; }
ul, ol { list-style: none; }
a { color: var(--action); }
header { margin-bottom: 1.25rem; }
header p, .soft, dt, th, time { color: var(--soft); }
main, #orders { display: grid; gap: 1.5rem; }
#offers, #mandate, #audit-trail, #deal, .stack, form { display: grid; gap: .75rem; align-content: start; }
.panel { padding: 1.1rem; border: 1px solid var(--line); border-radius: .6rem; background: var(--panel); }
.pair, .cards, .fields { display: grid; gap: 1rem; }
.pair { align-items: start; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
.cards { grid-template-columns: repeat(auto-fill, minmax(min(18rem, 100%), 1fr)); }
article { display: grid; grid-row: span 4; grid-template-rows: subgrid; gap: .6rem; }
@media (max-width: 39rem) { article.good { order: -1; } }
article .warning { font-size: .9rem; }
.fields { grid-template-columns: repeat(auto-fill, minmax(8.5rem, 1fr)); gap: .6rem; align-items: start; }
.fields.wide { grid-template-columns: repeat(auto-fit, minmax(min(14rem, 100%), 1fr)); }
.bar, .buttons { display: flex; flex-wrap: wrap; gap: .6rem; align-items: center; }
.bar { justify-content: space-between; }
.decision { padding: clamp(1rem, 3vw, 1.75rem); border: 3px solid var(--ask-line); background: var(--ask); }
.decision h2 { font-size: 1.4rem; }
.decision form { padding: 1rem; border-radius: .5rem; background: var(--panel); align-self: start; }
.decision .total { font-size: clamp(2rem, 7vw, 3rem); }
.decision .labels { font-size: 1rem; }
.decision input { font: 1.4rem ui-monospace, monospace; letter-spacing: .12em; text-transform: uppercase; }
.good { border-color: var(--good); box-shadow: 0 0 0 1px var(--good); }
.total { font-size: 1.7rem; font-weight: 700; line-height: 1.1; font-variant-numeric: tabular-nums; }
.badge { justify-self: start; padding: .1rem .6rem; border: 1px solid; border-radius: 1rem; font-size: .8rem; color: var(--soft); white-space: nowrap; }
.good .badge { color: var(--good); font-weight: 600; }
.warning, .fault { color: var(--bad); font-weight: 600; }
.labels { display: grid; gap: .3rem; padding-left: .7rem; border-left: 3px solid var(--ask-line); font-size: .85rem; }
.soft, label, table, .events { font-size: .9rem; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem 0; border-bottom: 1px solid var(--line); text-align: right; font-weight: 400; }
tr > :first-child { text-align: left; }
label { display: grid; gap: .15rem; }
input, select, button { min-height: 2.75rem; padding: .4rem .7rem; border: 1px solid var(--soft); border-radius: .4rem; background: var(--panel); color: inherit; font: inherit; }
input, select { width: 100%; min-width: 0; font-size: 1rem; }
button { padding-inline: 1rem; cursor: pointer; }
button.primary { border-color: var(--action); background: var(--action); color: var(--on-action); font-weight: 600; }
button[aria-disabled=true] { cursor: progress; filter: saturate(.3); }
a.button { justify-self: start; padding: .6rem 1.1rem; border-radius: .4rem; background: var(--action); color: var(--on-action); font-weight: 600; text-align: center; text-decoration: none; }
:focus-visible { outline: 3px solid var(--action); outline-offset: 2px; }
[tabindex="-1"]:focus-visible { outline: none; }
[aria-invalid=true] { border: 2px solid var(--bad); }
.field { display: grid; gap: .15rem; align-content: start; }
.field p { font-size: .9rem; }
.said:empty { position: absolute; }
.choice { display: flex; gap: .6rem; align-items: center; min-height: 2.6rem; font-size: 1rem; }
.choice input { flex: none; width: 1.4rem; min-height: 1.4rem; margin: 0; }
.rows > li { display: grid; grid-template-columns: 1fr auto; gap: .4rem .75rem; align-items: center; padding: .6rem 0; border-bottom: 1px solid var(--line); }
.rows > li > :is(strong, .fields) { grid-column: 1 / -1; }
.rows .quantity { max-width: 10rem; }
.rows > li > .quantity + button { align-self: end; }
.notice { border-left: 4px solid var(--ask-line); background: var(--ask); }
#trouble:not(:empty) { position: sticky; top: .5rem; z-index: 1; }
.narrow { max-width: 34rem; }
.address { padding: .6rem; border: 1px dashed var(--soft); border-radius: .4rem; font-size: 1rem; }
@media (max-width: 30rem) { .buttons > button { flex: 1 1 auto; } a.button { justify-self: stretch; } }
fieldset { min-width: 0; margin: 0; padding: .6rem; border: 1px solid var(--line); border-radius: .4rem; }
summary { padding-block: .3rem; color: var(--action); cursor: pointer; }
details[open] summary { margin-bottom: .75rem; }
code { font: 600 1rem/1.45 ui-monospace, monospace; user-select: all; }
.events { max-height: 20rem; overflow-y: auto; }
.events li { display: grid; grid-template-columns: max-content 3.4rem 1fr; gap: .6rem; padding: .3rem 0; border-bottom: 1px solid var(--line); }
`;
