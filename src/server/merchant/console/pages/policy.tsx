import { BOUND_WORDS } from "../../../../core/pricing/policy-table.js";
import {
  type AllowanceView,
  type PolicyView,
  showPolicy,
  type Trial,
  tryBasket,
} from "../../policy.js";
import { type Draft, draftIn } from "../editor/draft.js";
import { Tabs } from "../editor/frame.js";
import { EditableSummary } from "../editor/summary.js";
import { messageInWords } from "../editor/words.js";
import { Card, Choice, DataTable, type Element, Field, Pager, Time } from "../ui/components.js";
import { count, moneyIn, sentenceCase, typedAmount } from "../ui/format.js";
import { type Page, refusalIn, valueIn } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";
import { Timeline } from "./negotiations.js";

export const policyPage: Page = async (services, { visit, query }) => {
  const policy = await showPolicy(services, {
    query: query.query,
    cursor: query.cursor,
    currency: query.currency,
  });
  if (!policy.ok) return { section: "Policy", refusal: policy };
  const draft = await draftIn(services);
  if (!draft.ok) return { section: "Policy", refusal: draft };
  const trial = query.basket
    ? await tryBasket(services, typedTrial(query, policy.value.currency))
    : undefined;
  const body = (
    <PolicyBody
      visit={visit}
      query={query}
      draft={draft.value}
      policy={policy.value}
      trial={valueIn(trial)}
    />
  );
  return { section: "Policy", body, refusal: refusalIn(trial) };
};

interface Props {
  readonly visit: Visit;
  readonly query: Fields;
  readonly draft: Draft;
  readonly policy: PolicyView;
  readonly trial?: Trial;
}

function PolicyBody(props: Props): Element {
  const { visit, query, draft, policy } = props;
  const { version, source, at } = draft.base;
  const money = moneyIn(policy.currency);
  const here = (cursor?: string): string =>
    `${visit.href("/policy", { query: query.query, currency: query.currency, cursor })}#limits`;
  return (
    <>
      <h1>Policy</h1>
      <p class="hint">
        <a href={visit.href(`/policy/versions/${version}`)}>Version {version}</a> is in force, from{" "}
        {source}, since <Time at={at} />.
      </p>
      <Tabs visit={visit} current="Settings" />
      {policy.warnings.map((warning) => (
        <p class="caution">{messageInWords(warning)}</p>
      ))}
      <EditableSummary visit={visit} draft={draft} />
      <TrialBox {...props} />
      <Card
        title="How low each product can go"
        hint="For one unit. The lowest offer lies a secret step above the limit, so haggling cannot reveal it."
      >
        <form id="limits" action={`${visit.href("/policy")}#limits`} class="fields">
          <Field wide label="Find a product" type="search" name="query" value={query.query} />
          <CurrencyChoice policy={policy} />
          <button type="submit">Find</button>
        </form>
        <DataTable
          label="Limits for each product"
          rows={policy.products}
          empty={
            query.query ? (
              "No product matches."
            ) : (
              <>
                The catalog is empty. <a href={visit.href("/health")}>See the last import</a>.
              </>
            )
          }
          columns={[
            {
              heading: "Product",
              cell: ({ sku, title, deepest }) => (
                <>
                  <a
                    href={`${visit.href("/policy", { basket: `${deepest.min_quantity} x ${sku}`, currency: query.currency })}#trial`}
                  >
                    {title}
                  </a>
                  <small>{sku}</small>
                </>
              ),
            },
            { heading: "Rule", long: true, cell: ({ deepest }) => ruleOf(deepest) },
            { heading: "Set by", cell: ({ deepest }) => boundOf(deepest) },
            { heading: "List", figure: true, cell: (row) => money(row.list_price) },
            { heading: "Limit", figure: true, cell: ({ deepest }) => money(deepest.limit) },
            {
              heading: "Lowest offer",
              figure: true,
              cell: ({ deepest }) => money(deepest.lowest_offer),
            },
            {
              heading: "For 1 to a consumer",
              figure: true,
              cell: ({ ordinary }) => money(ordinary.lowest_offer),
            },
          ]}
        />
        {policy.next_cursor && (
          <p class="hint">
            <code>agent-offers check</code> goes through the whole catalog, and warns of missing
            costs and unused rules.
          </p>
        )}
        <Pager
          first={query.cursor && here()}
          next={policy.next_cursor && here(policy.next_cursor)}
        />
      </Card>
    </>
  );
}

function TrialBox({ visit, query, policy, trial }: Props): Element {
  const trialFault = query.basket && !trial;
  const example = policy.products[0]?.sku ?? "SKU";
  return (
    <Card
      title="Try a basket"
      hint="See what an agent that may haggle would be offered now, apart from any pause or spent budget. Nothing is stored."
    >
      <form id="trial" action={`${visit.href("/policy")}#trial`} class="fields">
        <label class="wide">
          Basket, one SKU to a line
          <textarea name="basket" rows={2} required placeholder={`10 x ${example}`}>
            {query.basket}
          </textarea>
        </label>
        <Field
          wide
          label="Bids for the total, with spaces between"
          name="bids"
          value={query.bids}
          placeholder="500 550 580"
        />
        <div class="fields row">
          <Choice
            label="Buyer"
            name="buyer_type"
            value={query.buyer_type}
            options={{ consumer: "Consumer", business: "Business" }}
          />
          <CurrencyChoice policy={policy} />
          <Field label="Market" name="market" value={query.market} placeholder="The store's" />
          <Field label="Agent" name="agent" value={query.agent} placeholder="Any" />
          <Field
            label="Reputation, 0 to 1"
            name="reputation"
            value={query.reputation}
            inputmode="decimal"
            placeholder="A newcomer's"
          />
          <button type="submit" class="primary">
            Try it
          </button>
        </div>
      </form>
      {trialFault && (
        <p class="caution">That basket could not be tried. The top of the page says why.</p>
      )}
      {trial && <Timeline steps={trial.timeline} currency={trial.currency} />}
      {trial?.remarks.map((remark) => (
        <p class="caution">{remark}</p>
      ))}
      {trial?.would_wait_for_review && (
        <p class="caution">The last bid would wait for your review.</p>
      )}
    </Card>
  );
}

function CurrencyChoice({ policy: { currency, currencies } }: Pick<Props, "policy">) {
  const options = Object.fromEntries(currencies.map((code) => [code, code]));
  return currencies.length > 1 ? (
    <Choice label="Currency" name="currency" value={currency} options={options} />
  ) : null;
}

function boundOf({ set_by }: AllowanceView): string {
  return sentenceCase(messageInWords(BOUND_WORDS[set_by]).replace(/[“”]/g, ""));
}

function ruleOf({ rule = "General policy", min_quantity }: AllowanceView): string {
  return min_quantity > 1 ? `${rule}, from ${count(min_quantity)} units` : rule;
}

/** Turns the form into the API's message. It checks nothing, and leaves that to `tryBasket`. */
function typedTrial(fields: Fields, currency: string): object {
  const { basket = "", bids, buyer_type, market, agent, reputation } = fields;
  const lines = basket.split("\n").map((line) => line.trim());
  const items = lines.filter(Boolean).map((line) => {
    const [, quantity = 1, sku = line] = /^(\d+)\s*[x×]\s+(.+)$/i.exec(line) ?? [];
    return { sku, quantity: Number(quantity) };
  });
  return {
    items,
    currency,
    bids: bids?.split(/,?\s+/).map((bid) => typedAmount(bid, currency)),
    buyer_type,
    market,
    agent,
    reputation: reputation && Number(reputation.replace(",", ".")),
  };
}
