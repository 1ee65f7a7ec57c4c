export const POLICY_STYLE = `
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }
.tabs { border-bottom: 1px solid var(--line); }
h1 .badge { vertical-align: middle; letter-spacing: 0; }
.editor { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; margin: 0; }
.editor .heading { align-items: center; }
main > .heading + .hint { margin-top: -0.75rem; }
.commands { display: flex; flex-wrap: wrap; gap: 0.5rem; }
.commands > *, .editor .heading > button { max-width: 100%; white-space: normal; }
.commands .quiet { background: none; }
.commands:empty { display: none; }
.unsaved { position: sticky; top: 0.5rem; z-index: 1; box-shadow: 0 1px 6px #171c2633; }
html:has(.unsaved) { scroll-padding-top: 8rem; }
.settings { gap: 0.5rem 2rem; }
.settings > div, .entries h3 { min-width: 0; overflow-wrap: anywhere; }
.settings dd, .differences td { white-space: pre-line; }
.differences { table-layout: fixed; }
.differences tbody th { padding-top: 0.75rem; color: var(--ink); font-size: 1em; font-weight: 600; }
.differences th { white-space: normal; }
.differences td, .differences th { min-width: 0; vertical-align: top; overflow-wrap: anywhere; }
.entries { list-style: none; }
.entries > li { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.375rem; padding: 0.75rem 0; border-top: 1px solid var(--line); }
.entries button { min-height: 2rem; padding: 0.2rem 0.7rem; font-size: 0.875rem; }
.entries > .product { grid-template-columns: minmax(0, 1fr) 11rem 11rem; gap: 0.5rem 1rem; overflow-wrap: anywhere; }
.starts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(13rem, 100%), 1fr)); gap: 0.5rem 0.75rem; }
.starts h3 { grid-column: 1 / -1; color: var(--soft); font-weight: 400; }
.starts button { display: grid; align-content: start; padding: 0.625rem 0.75rem; border-color: var(--line); background: var(--page);
  color: var(--accent); text-align: left; white-space: normal; }
details.card { display: block; }
details.card > summary h2 { display: inline; color: var(--ink); }
details.card > .editor { margin-top: 0.5rem; }
details.card .hint { margin-top: 0; }
.inputs { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(17rem, 100%), 1fr)); gap: 1rem; }
.entry { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.2rem; align-content: start; }
.entry label { display: block; color: var(--ink); font-size: 0.875rem; }
.entry.checkbox { grid-template-columns: auto minmax(0, 1fr); gap: 0.2rem 0.5rem; align-items: center; }
.entry.checkbox input { grid-area: 1 / 1; }
.entry.checkbox small { grid-column: 2; }
.editor [type="checkbox"] { flex: none; width: 1.5rem; height: 1.5rem; min-height: 0; margin: 0; accent-color: var(--accent); }
.entry .fault { color: var(--bad); font-weight: 600; overflow-wrap: anywhere; }
.faults { padding: 0 1.25rem 0 2.25rem; color: var(--bad); overflow-wrap: anywhere; }
.faults a { display: inline-block; padding: 0.1rem 0; color: inherit; vertical-align: top; }
.picker { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.75rem; padding: 0.875rem; border-radius: 0.45rem; background: var(--page); }
.picker fieldset { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(14rem, 100%), 1fr)); gap: 0.5rem 1rem; min-width: 0; margin: 0; padding: 0; border: 0; }
.picker legend { padding: 0 0 0.375rem; font-weight: 600; }
.picker fieldset label { display: flex; gap: 0.5rem; color: var(--ink); font-size: 0.9375rem; overflow-wrap: anywhere; }
.fields.short { max-width: 20rem; }
@media (max-width: 52rem) {
  .entries > .product { grid-template-columns: 1fr 1fr; }
  .unsaved { gap: 0.375rem 0.5rem; }
  .unsaved > p { flex-basis: 100%; }
  .unsaved > :not(p) { padding-inline: 0.6rem; font-size: 0.875rem; }
  .product > :first-child { grid-column: 1 / -1; }
  .inputs.row + .inputs.row { padding-top: 1rem; border-top: 1px solid var(--line); }
}
`;
