import {
  type AgentView,
  type BlockList,
  listBlocked,
  listReputations,
  type ReputationList,
  showAgent,
} from "../../agents.js";
import { ActionForm, Card, DataTable, type Element, Field, Pager, Time } from "../ui/components.js";
import { count, hostOf, score, share } from "../ui/format.js";
import { type Page, refusalIn, valueIn } from "../ui/layout.js";
import type { Visit } from "../ui/site.js";
import { WithdrawAgentsOffers } from "./withdrawals.js";

export const agentsPage: Page = async (services, { visit, query: { agent, cursor } }) => {
  const scores = await listReputations(services, { cursor });
  if (!scores.ok) return { section: "Agents", refusal: scores };
  const found = agent ? await showAgent(services, { agent }) : undefined;
  const body = (
    <AgentsBody
      {...{ visit, cursor }}
      scores={scores.value}
      list={await listBlocked(services)}
      typed={agent}
      found={valueIn(found)}
    />
  );
  return { section: "Agents", body, refusal: refusalIn(found) };
};

interface Props {
  readonly visit: Visit;
  readonly scores: ReputationList;
  readonly cursor?: string;
  readonly list: BlockList;
  readonly typed?: string;
  readonly found?: AgentView;
}

function AgentsBody(props: Props): Element {
  const { visit, list, typed, found } = props;
  return (
    <>
      <h1>Agents</h1>
      <Card
        title="Look up or block an agent"
        hint="A blocked agent gets list prices, and you can then withdraw the offers that it holds. A hosted assistant is one agent for all of its users."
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
              <AgentLink visit={visit} agent={found.agent} /> is{" "}
              {found.blocked ? "blocked" : "not blocked"}.
              {found.reputation !== undefined && ` Its reputation is ${score(found.reputation)}.`}
            </p>
            <WithdrawAgentsOffers visit={visit} agent={found.agent} />
            <BlockButton visit={visit} {...found} />
          </div>
        )}
      </Card>
      <Reputations {...props} />
      <Card title="Blocked">
        <DataTable
          label="Blocked agents"
          rows={list.blocked}
          empty="No agent is blocked."
          columns={[
            {
              heading: "Agent",
              cell: ({ agent, since }) => (
                <>
                  <AgentLink visit={visit} agent={agent} />
                  <small>
                    since <Time at={since} />
                  </small>
                </>
              ),
            },
            {
              heading: "Offers",
              cell: ({ agent }) => <WithdrawAgentsOffers visit={visit} agent={agent} />,
            },
            {
              heading: "Action",
              figure: true,
              cell: ({ agent }) => <BlockButton short visit={visit} agent={agent} blocked />,
            },
          ]}
        />
      </Card>
    </>
  );
}

function Reputations({ visit, scores, cursor }: Props): Element {
  const { agents, newcomer, next_cursor: next } = scores;
  const isOn = newcomer !== undefined;
  return (
    <Card
      title="Reputation"
      hint={
        isOn &&
        `From 0 to 1. A paid deal raises it, and an accepted deal left unpaid lowers it. A newcomer has ${score(newcomer)}.`
      }
    >
      <DataTable
        label="Reputations"
        rows={agents}
        empty={
          isOn ? (
            "An agent is listed once a deal that it accepted is paid or runs out."
          ) : (
            <>
              Scores are off. To see which agents pay for what they accept, add{" "}
              <code>{"reputation: {}"}</code> under <code>identity</code> in the configuration.
            </>
          )
        }
        columns={[
          { heading: "Agent", cell: ({ agent }) => <AgentLink visit={visit} agent={agent} /> },
          {
            heading: "Reputation",
            cell: ({ reputation }) => (
              <span class="score">
                {score(reputation)}
                <svg aria-hidden="true">
                  <rect width={share(reputation, 1)} height="100%" />
                </svg>
              </span>
            ),
          },
          {
            heading: "Standing",
            cell: ({ blocked, gated }) =>
              blocked || gated ? (
                <span class="badge bad">{blocked ? "Blocked" : "List only"}</span>
              ) : (
                <span class="badge good">Allowed</span>
              ),
          },
          { heading: "Deals", figure: true, cell: ({ deals }) => count(deals) },
          {
            heading: "Action",
            figure: true,
            cell: (row) => <BlockButton short visit={visit} {...row} />,
          },
        ]}
      />
      <Pager
        first={cursor && visit.href("/agents")}
        next={next && visit.href("/agents", { cursor: next })}
      />
    </Card>
  );
}

export function BlockButton(props: AgentView & { visit: Visit; short?: boolean }): Element {
  const { visit, agent, blocked, short } = props;
  const verb = blocked ? "Unblock" : "Block";
  const text = short ? verb : `${verb} this agent`;
  return (
    <ActionForm visit={visit} path={`/agents/${verb.toLowerCase()}`} fields={{ agent }}>
      <button
        type="submit"
        class={blocked ? undefined : "danger"}
        aria-label={`${text}: ${hostOf(agent)}`}
      >
        {text}
      </button>
    </ActionForm>
  );
}

export function AgentLink({ visit, agent }: { visit: Visit; agent: string }): Element {
  return <a href={visit.href("/negotiations", { q: agent })}>{hostOf(agent)}</a>;
}
