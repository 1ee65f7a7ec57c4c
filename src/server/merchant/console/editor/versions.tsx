// The policy's versions: their list, one beside another, and a held one beside the one in force.

import { refuse } from "../../../../protocol/problems.js";
import {
  listVersions,
  showHeldPolicy,
  showVersion,
  type VersionView,
} from "../../policy-history.js";
import { ActionForm, Card, DataTable, type Element, Field, Pager, Time } from "../ui/components.js";
import { sentenceCase } from "../ui/format.js";
import type { Page } from "../ui/layout.js";
import { newestVersion } from "./draft.js";
import { Differences, Tabs } from "./frame.js";
import { Summary } from "./summary.js";
import { messageInWords } from "./words.js";

const section = "Policy";
const VERSIONS_SHOWN = 25;

export const versionsPage: Page = async (services, { visit, query: { cursor } }) => {
  const page = await listVersions(services, { cursor, limit: VERSIONS_SHOWN });
  if (!page.ok) return { section, refusal: page };
  const { versions, next_cursor } = page.value;
  const inForce = cursor ? undefined : versions[0]?.version;
  const body = (
    <>
      <h1>Versions</h1>
      <Tabs visit={visit} current="Versions" />
      <Card
        title="Every change to the policy"
        hint="Open one to compare it, to go back to it or to export it."
      >
        <DataTable
          label="Versions"
          rows={versions}
          empty="There are none before that."
          columns={[
            {
              heading: "Version",
              cell: ({ version, at }) => (
                <>
                  <a href={visit.href(`/policy/versions/${version}`)}>Version {version}</a>{" "}
                  {version === inForce && <span class="badge redeemed">In force</span>}
                  <small>
                    <Time at={at} />
                  </small>
                </>
              ),
            },
            {
              heading: "Note and source",
              long: true,
              cell: ({ note, source }) => (
                <>
                  {note}
                  <small>From {source}</small>
                </>
              ),
            },
          ]}
        />
        <Pager
          first={cursor && visit.href("/policy/versions")}
          next={next_cursor && visit.href("/policy/versions", { cursor: next_cursor })}
        />
      </Card>
    </>
  );
  return { section, title: "Versions", body };
};

export const versionPage: Page = async (services, { visit, query, id }) => {
  const asked = await showVersion(services, { version: id, against: query.against });
  const shown = asked.ok ? asked : await showVersion(services, { version: id });
  if (!shown.ok) return { section, refusal: shown };
  const { version, against, differences, policy, products, currency } = shown.value;
  const isInForce = version === (await newestVersion(services));
  const locale = { currency, calendar: visit.calendar };
  const title = `Version ${version}`;
  const body = (
    <>
      <h1>
        {title} {isInForce && <span class="badge redeemed">In force</span>}
      </h1>
      <Origin of={shown.value} />
      <Tabs visit={visit} current="Versions" />
      <div class="commands">
        {!isInForce && (
          <a
            class="button primary"
            href={visit.href("/policy/edit", { do: "preview", restore: String(version) })}
          >
            Go back to this version…
          </a>
        )}
        <a class="button" href={visit.href("/policy/export", { version: String(version) })}>
          Export as YAML
        </a>
        {products.length > 0 && (
          <a
            class="button"
            href={visit.href("/policy/export", { version: String(version), format: "csv" })}
          >
            Export your costs and floors
          </a>
        )}
      </div>
      <Card title={against ? `Compared with version ${against}` : "The first version"}>
        <Differences
          label="Differences"
          differences={differences}
          locale={locale}
          headings={[against ? `Version ${against}` : "Before", title]}
        />
        <form action={visit.href(`/policy/versions/${version}`)} class="fields short">
          <Field
            label="Compare with version"
            name="against"
            inputmode="numeric"
            value={query.against}
            required
          />
          <button type="submit">Compare</button>
        </form>
      </Card>
      <Summary policy={policy} locale={locale} />
    </>
  );
  const unknown = refuse("not_found", "There is no version of that number to compare with.");
  return { section, title, body, refusal: asked.ok ? undefined : unknown };
};

export const heldPage: Page = async (services, { visit, id }) => {
  const held = await showHeldPolicy(services, id);
  if (!held.ok) return { section, refusal: held };
  const { in_force, differences, summary, currency, source } = held.value;
  const title = "A policy is held";
  const body = (
    <>
      <h1>{title}</h1>
      <Origin of={held.value} />
      <Card
        title={`Version ${in_force.version} stays in force until you decide`}
        hint={`That one came from ${in_force.source}.`}
      >
        <p class="caution">{messageInWords(summary)}</p>
        <Differences
          label="The two policies"
          differences={differences}
          locale={{ currency, calendar: visit.calendar }}
          headings={["In force", sentenceCase(`from ${source}`)]}
        />
        <div class="fields">
          <ActionForm visit={visit} path={`/changes/${id}/discard`}>
            <button type="submit">Keep version {in_force.version}</button>
          </ActionForm>
          <ActionForm visit={visit} path={`/changes/${id}/confirm`}>
            <button type="submit">Put the held one in force</button>
          </ActionForm>
        </div>
      </Card>
    </>
  );
  return { section, title, body };
};

function Origin({ of }: { of: Pick<VersionView, "at" | "source"> & { note?: string } }): Element {
  return (
    <p class="hint">
      From {of.source}, at <Time at={of.at} />. {of.note && `“${of.note}”`}
    </p>
  );
}
