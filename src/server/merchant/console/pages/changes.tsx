// The held and refused changes, at the top of the Health page.

import { AMOUNT_NAMES } from "../../../../core/changes/changes.js";
import type { ChangesHealth, ChangeView } from "../../changes.js";
import { ActionForm, Card, DataTable, type Element, Time } from "../ui/components.js";
import { count, moneyIn } from "../ui/format.js";
import type { Visit } from "../ui/site.js";

const MEANWHILE = {
  policy: "Until you decide, the policy that you had stays in force.",
  catalog:
    "The rest of the catalog is in force. Until you decide, these products keep their old limits, " +
    "and one whose price is in doubt gets no offer.",
};

export function Changes({ visit, health }: { visit: Visit; health: ChangesHealth }): Element {
  const discarded = health.discarded_policy;
  return (
    <>
      {health.held_changes.map((change) => (
        <Held visit={visit} change={change} />
      ))}
      {discarded && (
        <p class="caution">
          You discarded the policy in {discarded.source}, so the one before it is in force. Correct
          it there. {discarded.summary}
        </p>
      )}
    </>
  );
}

function Held({ visit, change }: { visit: Visit; change: ChangeView }): Element {
  const { id, subject, source, summary, at, products, examples, discard_refusal } = change;
  const money = (amount?: string, currency = change.currency): string => moneyIn(currency)(amount);
  const shown = new Set(examples.map(({ sku }) => sku)).size;
  return (
    <Card
      title={`A change to the ${subject} is held`}
      hint={
        <>
          From {source}, at <Time at={at} />. {MEANWHILE[subject]}
        </>
      }
    >
      <p>{summary}</p>
      {subject === "policy" && (
        <a href={visit.href(`/policy/held/${id}`)}>See it beside the policy in force</a>
      )}
      {examples.length > 0 && (
        <DataTable
          label={`Products in doubt in the ${subject}`}
          rows={examples}
          columns={[
            {
              heading: "Product",
              long: true,
              cell: ({ sku, title }) => (
                <>
                  {title}
                  <small>{sku}</small>
                </>
              ),
            },
            {
              heading: "What",
              cell: ({ cause, rule }) => (
                <>
                  {AMOUNT_NAMES[cause] ?? "Removed"}
                  {rule && <small>under the rule “{rule}”</small>}
                </>
              ),
            },
            { heading: "Now", figure: true, cell: ({ from, currency }) => money(from, currency) },
            {
              heading: "If confirmed",
              figure: true,
              cell: ({ to, currency }) => (to ? money(to, currency) : "None"),
            },
            { heading: "From", cell: ({ starts_at: at }) => (at ? <Time at={at} /> : "At once") },
          ]}
        />
      )}
      {products > shown && <p class="hint">And {count(products - shown)} more.</p>}
      {discard_refusal && <p class="caution">{discard_refusal}</p>}
      <div class="fields">
        {!discard_refusal && (
          <ActionForm visit={visit} path={`/changes/${id}/discard`}>
            <button type="submit">Discard it</button>
          </ActionForm>
        )}
        <ActionForm visit={visit} path={`/changes/${id}/confirm`}>
          <button type="submit">I meant it: confirm</button>
        </ActionForm>
      </div>
    </Card>
  );
}
