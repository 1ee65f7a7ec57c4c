import type { AgentView, BlockList } from "../../switches.js";
import { hostOf, score } from "../format.js";
import { Action, Card, type Element, Field, Table, Time } from "../parts.js";
import type { Visit } from "../site.js";

export function BlockButton({ visit, agent, blocked }: AgentView & { visit: Visit }): Element {
  const verb = blocked ? "Unblock" : "Block";
  return (
    <Action visit={visit} path={`/agents/${verb.toLowerCase()}`} fields={{ agent }}>
      <button
        type="submit"
        class={blocked ? undefined : "danger"}
        aria-label={`${verb} this agent, ${hostOf(agent)}`}
      >
        {verb} this agent
      </button>
    </Action>
  );
}

export function AgentsPage(props: {
  visit: Visit;
  list: BlockList;
  typed?: string;
  found?: AgentView;
}): Element {
  const { visit, list, typed, found } = props;
  const link = (agent: string): Element => (
    <a href={visit.href("/negotiations", { q: agent })}>{hostOf(agent)}</a>
  );
  return (
    <>
      <h1>Agents</h1>
      <Card
        title="Look up or block an agent"
        hint="A blocked agent gets list prices, and the offers that it holds stay good. A hosted assistant is one agent for all of its users."
      >
        <form action={visit.href("/agents")} class="fields">
          <Field
            wide
            label="The agent's URL"
            name="agent"
            value={typed}
            placeholder="https://agent.example"
            required
          />
          <button type="submit">Look up</button>
        </form>
        {found && (
          <div class="banner">
            <p>
              {link(found.agent)} is {found.blocked ? "blocked" : "not blocked"}.
              {found.reputation !== undefined && ` Its reputation is ${score(found.reputation)}.`}
            </p>
            <BlockButton visit={visit} {...found} />
          </div>
        )}
      </Card>
      <Card title="Blocked">
        <Table
          label="Blocked agents"
          rows={list.blocked}
          empty="No agent is blocked."
          columns={[
            {
              heading: "Agent",
              cell: ({ agent, since }) => (
                <>
                  {link(agent)}
                  <small>
                    since <Time at={since} />
                  </small>
                </>
              ),
            },
            {
              heading: "Action",
              figure: true,
              cell: ({ agent }) => <BlockButton visit={visit} agent={agent} blocked />,
            },
          ]}
        />
      </Card>
    </>
  );
}
