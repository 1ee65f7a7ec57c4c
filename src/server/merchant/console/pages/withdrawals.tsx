// The page that withdraws offers, and the ways to it from other pages.

import { calendarOf } from "../../../../config/store.js";
import { timestamp } from "../../../../lib/time.js";
import { invalidMessage } from "../../../../protocol/parse.js";
import { ok, type Result, refuse } from "../../../../protocol/problems.js";
import type { MerchantServices } from "../../state.js";
import { type LimitsHealth, type Withdrawn, withdrawOffers } from "../../withdrawals.js";
import { ActionForm, Card, type Element, Field } from "../ui/components.js";
import { hostOf, plural } from "../ui/format.js";
import { type Page, refusalIn, valueIn } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";

const PATH = "/withdrawals";

/** The API's request for a form's fields. A browser sends a time without its zone. */
function requestOf(
  { config }: MerchantServices,
  { all, below_limits, since, ...texts }: Fields,
): Result<object> {
  if (!(all || below_limits || since || Object.keys(texts).length > 0))
    return refuse("invalid_message", "Say which offers to withdraw.");
  const at = since && calendarOf(config.store).read(since);
  if (since && at === undefined)
    return invalidMessage([{ field: "since", message: "must be a time such as 2027-01-04 09:00" }]);
  return ok({
    ...texts,
    since: at && timestamp(at),
    all: all === "true" || all,
    below_limits: below_limits === "true" || below_limits,
  });
}

export async function withdrawByForm(
  services: MerchantServices,
  form: Fields,
  dry_run = false,
): Promise<Result<Withdrawn>> {
  const request = requestOf(services, form);
  return request.ok ? withdrawOffers(services, { ...request.value, dry_run }) : request;
}

/** Opening it only counts. The button under the count withdraws. */
export const withdrawalsPage: Page = async (services, { visit, query }) => {
  const counted =
    Object.keys(query).length > 0 ? await withdrawByForm(services, query, true) : undefined;
  const body = <WithdrawalsBody visit={visit} query={query} found={valueIn(counted)?.withdrawn} />;
  return { section: "Negotiations", title: "Withdraw offers", body, refusal: refusalIn(counted) };
};

function WithdrawalsBody(props: { visit: Visit; query: Fields; found?: number }): Element {
  const { visit, query, found } = props;
  const action = visit.href(PATH);
  return (
    <>
      <h1>Withdraw offers</h1>
      {found !== undefined && <Confirmation visit={visit} query={query} found={found} />}
      <Card title="Which offers?" hint="You see how many there are before any is withdrawn.">
        <form action={action} class="fields">
          <Field
            wide
            required
            label="An agent's, by its host or URL"
            name="agent"
            value={query.agent}
            placeholder="agent.example"
          />
          <CountButton of="the agent's offers" />
        </form>
        <form action={action} class="fields">
          <Field wide required label="A product's, by its SKU" name="sku" value={query.sku} />
          <CountButton of="the product's offers" />
        </form>
        <form action={action} class="fields">
          <Field
            wide
            required
            label="Those made since"
            type="datetime-local"
            name="since"
            value={query.since}
          />
          <CountButton of="the offers since then" />
        </form>
        <form action={action} class="fields">
          <button type="submit" name="all" value="true">
            Count all live offers
          </button>
        </form>
      </Card>
    </>
  );
}

function CountButton({ of }: { of: string }): Element {
  return (
    <button type="submit" aria-label={`Count ${of}`}>
      Count
    </button>
  );
}

function Confirmation(props: { visit: Visit; query: Fields; found: number }): Element {
  const { visit, query, found } = props;
  const which = describe(query);
  if (found === 0) return <p class="banner" role="status">{`There is no live offer${which}.`}</p>;
  return (
    <div class="banner waiting" role="status">
      <p>
        <strong>{`There ${found === 1 ? "is" : "are"} ${plural(found, "live offer")}${which}.`}</strong>{" "}
        Withdrawing cannot be undone.
      </p>
      <WithdrawButton visit={visit} path={`${PATH}/confirm`} fields={query}>
        {found === 1 ? "Withdraw it" : "Withdraw them"}
      </WithdrawButton>
    </div>
  );
}

function describe({ agent, sku, since, below_limits }: Fields): string {
  if (agent) return ` to ${hostOf(agent)}`;
  if (sku) return ` for the SKU ${sku}`;
  if (since) return ` made since ${since.replace("T", " ")}`;
  return below_limits ? " below your limits" : "";
}

function WithdrawButton(props: {
  visit: Visit;
  path: string;
  fields?: Fields;
  children: string;
}): Element {
  const { children, ...form } = props;
  return (
    <ActionForm {...form}>
      <button type="submit" class="danger">
        {children}
      </button>
    </ActionForm>
  );
}

/** For a negotiation's page, while it is live. */
export function WithdrawOffer({ visit, id }: { visit: Visit; id: string }): Element {
  return (
    <WithdrawButton visit={visit} path={`/negotiations/${id}/withdraw`}>
      Withdraw this offer
    </WithdrawButton>
  );
}

/** For the Agents page. It leads to the count. */
export function WithdrawAgentsOffers({ visit, agent }: { visit: Visit; agent: string }): Element {
  const text = "Withdraw its offers…";
  return (
    <a href={visit.href(PATH, { agent })} aria-label={`${text} ${hostOf(agent)}`}>
      {text}
    </a>
  );
}

/** For the Health page, whose warnings give their number. */
export function WithdrawBelowLimits(props: { visit: Visit; health: LimitsHealth }): Element {
  const { visit, health } = props;
  return (
    <>
      {Boolean(health.offers_below_limits) && (
        <WithdrawButton visit={visit} path="/health/withdraw">
          Withdraw offers below limits
        </WithdrawButton>
      )}
    </>
  );
}
