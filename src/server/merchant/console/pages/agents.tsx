import { type Result, refuse } from "../../../../protocol/problems.js";
import {
  type AgentView,
  type BlockList,
  listBlocked,
  listReputations,
  type NamedAgent,
  type ReputationList,
  setBlocked,
  showAgent,
} from "../../agents.js";
import { listSeen, type SeenList } from "../../known-agents.js";
import type { MerchantServices } from "../../state.js";
import { ActionForm, Card, DataTable, type Element, Field, Pager, Time } from "../ui/components.js";
import { count, hostOf, score, share } from "../ui/format.js";
import { type Page, refusalIn, valueIn } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";
import { WithdrawAgentsOffers } from "./withdrawals.js";

export const agentsPage: Page = async (services, { visit, query, typed }) => {
  const { cursor, after, agent = typed?.agent } = query;
  const [scores, seen] = await Promise.all([
    listReputations(services, { cursor }),
    listSeen(services, { cursor: after }),
  ]);
  if (!scores.ok) return { section: "Agents", refusal: scores };
  if (!seen.ok) return { section: "Agents", refusal: seen };
  const found = agent ? await showAgent(services, { agent }) : undefined;
  const body = (
    <AgentsBody
      {...{ visit, cursor, after }}
      scores={scores.value}
      seen={seen.value}
      list={await listBlocked(services)}
      typed={agent}
      found={valueIn(found)}
    />
  );
  return { section: "Agents", body, refusal: refusalIn(found) };
};

/** A name that matches nobody is most often a slip, so blocking it takes a button of its own. */
export async function blockByForm(
  services: MerchantServices,
  { agent, in_advance }: Fields,
): Promise<Result<NamedAgent>> {
  const found = await showAgent(services, { agent });
  if (!found.ok) return found;
  if (found.value.matches.length > 0 || in_advance) return setBlocked(services, { agent }, true);
  return refuse("not_found", "Nothing was blocked, because no agent has that name.");
}

interface Props {
  readonly visit: Visit;
  readonly scores: ReputationList;
  readonly cursor?: string;
  readonly seen: SeenList;
  readonly after?: string;
  readonly list: BlockList;
  readonly typed?: string;
  readonly found?: NamedAgent;
}

function Found({ visit, found }: { visit: Visit; found: NamedAgent }): Element {
  if (found.matches.length === 0) {
    return (
      <div class="banner waiting" role="status">
        <p>
          <strong>No agent has been seen at {hostOf(found.agent)}.</strong>{" "}
          {found.blocked
            ? "That address is blocked in advance."
            : "Choose one from the list below."}
        </p>
        {found.blocked ? (
          <BlockButton visit={visit} {...found} />
        ) : (
          <ActionForm
            visit={visit}
            path="/agents/block"
            fields={{ agent: found.agent, in_advance: "true" }}
          >
            <button type="submit">Block it in advance</button>
          </ActionForm>
        )}
      </div>
    );
  }
  return (
    <>
      {found.matches.map((match) => (
        <div class="banner" role="status">
          <p>
            <AgentLink visit={visit} agent={match.agent} /> is{" "}
            {match.blocked ? "blocked" : "not blocked"}.
            {match.reputation !== undefined && ` Its reputation is ${score(match.reputation)}.`}
          </p>
          <WithdrawAgentsOffers visit={visit} agent={match.agent} />
          <BlockButton visit={visit} {...match} />
        </div>
      ))}
    </>
  );
}

function Seen({ visit, seen: { agents, next_cursor: next }, after }: Props): Element {
  return (
    <Card title="Seen in your store">
      <DataTable
        label="Agents that have been seen"
        rows={agents}
        empty="An agent is listed once it has had an offer."
        columns={[
          {
            heading: "Agent",
            cell: ({ agent, blocked, last_seen_at: at }) => (
              <>
                <AgentLink visit={visit} agent={agent} />{" "}
                {blocked && <span class="badge bad">Blocked</span>}
                {at && (
                  <small>
                    last on <Time at={at} />
                  </small>
                )}
              </>
            ),
          },
          {
            heading: "Action",
            figure: true,
            cell: (row) => <BlockButton short visit={visit} {...row} />,
          },
        ]}
      />
      <Pager
        first={after && visit.href("/agents")}
        next={next && visit.href("/agents", { after: next })}
      />
    </Card>
  );
}

function AgentsBody(props: Props): Element {
  const { visit, list, seen, typed, found } = props;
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
            label="The agent's host or URL"
            name="agent"
            value={typed}
            placeholder="agent.example"
            list="seen"
            required
          />
          <datalist id="seen">
            {seen.agents.map(({ agent }) => (
              <option value={hostOf(agent)} />
            ))}
          </datalist>
          <button type="submit">Look up</button>
        </form>
        {found && <Found visit={visit} found={found} />}
      </Card>
      <Seen {...props} />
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
  return <a href={visit.href("/negotiations", { q: agent, by: "agent" })}>{hostOf(agent)}</a>;
}
