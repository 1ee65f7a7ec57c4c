import { checklist, type Step } from "../../checklist.js";
import { type Health, health } from "../../health.js";
import { platformWork } from "../../platform-failures.js";
import { ActionForm, Card, DataTable, type Element, Figures, Time } from "../ui/components.js";
import { count, words } from "../ui/format.js";
import type { Page } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";
import { Changes } from "./changes.js";
import { Checklist } from "./checklist.js";
import { WithdrawBelowLimits } from "./withdrawals.js";

const JOB_LABELS: Fields = {
  match_order: "Match a paid offer with its order",
  prune_orders: "Delete old orders",
  learn: "Count the orders and plan tomorrow's prices",
  webhook: "Send a webhook",
  notices: "Send your notices",
  count: "Count the offers below your limits",
  reports: "Bring the reports up to date",
  index_catalog: "Update the catalog's search index",
};

export const healthPage: Page = async (services, { visit }) => ({
  section: "Health",
  body: (
    <HealthBody
      visit={visit}
      health={await health(services)}
      jobLabels={{ ...JOB_LABELS, ...platformWork(services) }}
      steps={await checklist(services)}
    />
  ),
});

function HealthBody({
  visit,
  health,
  jobLabels,
  steps,
}: {
  visit: Visit;
  health: Health;
  jobLabels: Fields;
  steps: readonly Step[];
}): Element {
  const { since, causes } = health.refused_signatures;
  const failed = health.failed_checkouts;
  const onCards = [
    ...health.held_changes.map(({ summary }) => summary),
    health.catalog.failed_import?.cause,
  ];
  const warnings = health.warnings.filter(
    (line) => !onCards.some((text) => text && line.endsWith(text)),
  );
  return (
    <>
      <h1>Health</h1>
      <Changes visit={visit} health={health} />
      {warnings.map((warning) => (
        <p class="caution">{warning}</p>
      ))}
      <WithdrawBelowLimits visit={visit} health={health} />
      {failed && (
        <a href={visit.href(`/negotiations/${failed.negotiation_id}`)}>
          See why the latest checkout failed
        </a>
      )}
      {steps.some(({ done }) => !done) && <Checklist visit={visit} steps={steps} />}
      <Catalog {...health.catalog} />
      <Card
        title="Stuck work"
        hint="Each is tried again by itself, unless it has stopped. A link that could not be withdrawn may still be paid: dismiss it only once you have cancelled it in the shop."
      >
        <DataTable
          label="Stuck work"
          rows={health.stuck_jobs}
          empty="Nothing is stuck."
          columns={[
            {
              heading: "Job",
              cell: ({ kind, negotiation_id: id }) => (
                <>
                  {jobLabels[kind] ?? words(kind)}
                  {id && (
                    <small>
                      <a href={visit.href(`/negotiations/${id}`)}>See the negotiation</a>
                    </small>
                  )}
                </>
              ),
            },
            { heading: "Last error", long: true, cell: ({ error }) => error },
            { heading: "Tries", figure: true, cell: ({ attempts }) => count(attempts) },
            {
              heading: "Next try",
              long: true,
              cell: ({ next_try_at: at }) => (at ? <Time at={at} /> : "Stopped"),
            },
            {
              heading: "Action",
              figure: true,
              cell: ({ id, next_try_at }) => (
                <>
                  <ActionForm visit={visit} path="/jobs/retry" fields={{ id }}>
                    <button type="submit">Retry now</button>
                  </ActionForm>
                  {!next_try_at && (
                    <ActionForm visit={visit} path="/jobs/dismiss" fields={{ id }}>
                      <button type="submit">Dismiss</button>
                    </ActionForm>
                  )}
                </>
              ),
            },
          ]}
        />
      </Card>
      <Card
        title="Refused signatures"
        hint={
          <>
            On this instance, since it started at <Time at={since} />.
          </>
        }
      >
        <DataTable
          label="Refused signatures"
          rows={causes}
          empty="No signature has been refused. Unsigned requests get list prices, and are not counted."
          columns={[
            {
              heading: "Cause",
              cell: ({ code, detail, last_at }) => (
                <>
                  {detail}
                  <small>
                    {words(code)}, last at <Time at={last_at} />
                  </small>
                </>
              ),
            },
            { heading: "Requests", figure: true, cell: (cause) => count(cause.count) },
          ]}
        />
      </Card>
      <Card
        title="Reports"
        hint="If a figure or a search looks wrong, work them out again from the stored negotiations. Days whose negotiations have been pruned keep their figures."
      >
        <ActionForm visit={visit} path="/reports/rebuild">
          <button type="submit">Rebuild the reports</button>
        </ActionForm>
      </Card>
    </>
  );
}

function Catalog({ stale, last_import: last, failed_import: failed }: Health["catalog"]): Element {
  return (
    <Card
      title="Catalog"
      hint={
        last && (
          <>
            Last imported from {last.source} at <Time at={last.at} />.
          </>
        )
      }
    >
      {stale && (
        <p class="caution">The catalog is too old to price from, so agents get list prices.</p>
      )}
      {failed && (
        <p class="caution">
          The import of {failed.source} failed at <Time at={failed.at} />: {failed.cause}
        </p>
      )}
      {last ? (
        <Figures
          items={(["products", "added", "changed", "removed"] as const).map((name) => [
            words(name),
            count(last[name]),
          ])}
        />
      ) : (
        <p class="empty">
          No catalog has been imported. Unless your own code supplies the products, set{" "}
          <code>catalog</code> in the configuration or run <code>agent-offers import</code>.
        </p>
      )}
      {last?.notes?.map((note) => (
        <p class="caution">{note}</p>
      ))}
    </Card>
  );
}
