// What an edit would do, and the buttons that save it.

import { MAX_NOTE_LENGTH } from "../../policy-edits.js";
import type { VersionDetail } from "../../policy-history.js";
import type { MoveView, Preview } from "../../policy-preview.js";
import { Card, DataTable, type Element, Field, Figures, goodsOf, Time } from "../ui/components.js";
import { count, type MoneyFormat, moneyIn, plural, share } from "../ui/format.js";
import type { Visit } from "../ui/site.js";
import {
  Command,
  Differences,
  DraftForm,
  type EditorProps,
  localeOf,
  ProductName,
} from "./frame.js";
import { messageInWords } from "./words.js";

const MOVES_SHOWN = 10;

interface Props extends EditorProps {
  readonly preview: Preview;
  /** The version that someone else saved while this edit was being made. */
  readonly meanwhile?: VersionDetail;
  /** The command that goes back to the form. */
  readonly back: string;
}

export function PreviewBody(props: Props): Element {
  const { visit, draft, preview, meanwhile } = props;
  const locale = localeOf(props);
  const money = moneyIn(preview.currency);
  return (
    <>
      <h1>
        {draft.edit.restore ? `Go back to version ${draft.edit.restore}?` : "Before you save"}
      </h1>
      {meanwhile && (
        <Card
          title={`Version ${meanwhile.version} was saved while you were editing`}
          hint={`It came from ${meanwhile.source}. What follows is compared with it, so look for anything of it that you would undo.`}
        >
          <Differences
            label="What was saved meanwhile"
            differences={meanwhile.differences}
            locale={locale}
            headings={["Was", "Is now"]}
          />
        </Card>
      )}
      <Card title="What you are changing" hint="Nothing is saved yet.">
        <Differences
          label="Your changes"
          differences={preview.differences}
          locale={locale}
          headings={["Now", "If saved"]}
        />
        {preview.warnings.map((warning) => (
          <p class="caution">{messageInWords(warning)}</p>
        ))}
      </Card>
      {preview.differences.length > 0 && (
        <>
          <OtherCurrencies preview={preview} />
          <MovedLimits preview={preview} money={money} />
          <WorstCase preview={preview} money={money} />
          <LastMonth visit={visit} preview={preview} money={money} />
        </>
      )}
      <Save {...props} />
    </>
  );
}

function OtherCurrencies({ preview }: { preview: Preview }): Element {
  const { currency, currencies_left_out: others } = preview;
  return (
    <>
      {others.length > 0 && (
        <p class="caution">
          The figures below are for {currency} alone. The change also applies to your prices in{" "}
          {new Intl.ListFormat("en").format(others)}.
        </p>
      )}
    </>
  );
}

interface Figured {
  readonly preview: Preview;
  readonly money: MoneyFormat;
}

function MovedLimits({ preview: { products, falls, rises }, money }: Figured): Element {
  return (
    <Card
      title="Limits"
      hint="A product's limit for the buyer, basket and date at which it moves most. No offer goes under it."
    >
      <Figures
        items={[
          ["Lower", plural(falls.count, "product")],
          ["Higher", plural(rises.count, "product")],
          ["The same", plural(products - falls.count - rises.count, "product")],
        ]}
      />
      <Moves name="falls" moves={falls} money={money} />
      <Moves name="rises" moves={rises} money={money} />
    </Card>
  );
}

function Moves({
  name,
  moves,
  money,
}: {
  name: string;
  moves: Preview["falls"];
  money: MoneyFormat;
}): Element {
  const { largest } = moves;
  const table = (label: string, rows: readonly MoveView[]): Element => (
    <DataTable
      label={label}
      rows={rows}
      columns={[
        { heading: "Product", cell: (row) => <ProductName {...row} /> },
        { heading: "Price", figure: true, cell: ({ price }) => money(price) },
        { heading: "Lowest now", figure: true, cell: ({ from }) => money(from) },
        { heading: "If saved", figure: true, cell: ({ to }) => <strong>{money(to)}</strong> },
        {
          heading: "Change",
          figure: true,
          cell: ({ from, to }) =>
            `${Number(to) < Number(from) ? "−" : "+"}${share(Math.abs(Number(to) - Number(from)), from)}`,
        },
        {
          heading: "Under",
          long: true,
          cell: ({ rule = "General policy", starts_at }) => (
            <>
              {rule}
              {starts_at && (
                <small>
                  from <Time at={starts_at} />
                </small>
              )}
            </>
          ),
        },
      ]}
    />
  );
  const rest = largest.slice(MOVES_SHOWN);
  return (
    <>
      {largest.length > 0 && <h3>The largest {name}</h3>}
      {largest.length > 0 && table(`The largest ${name}`, largest.slice(0, MOVES_SHOWN))}
      {rest.length > 0 && (
        <details>
          <summary>
            The next {count(rest.length)} {name}
          </summary>
          {table(`The next ${name}`, rest)}
        </details>
      )}
    </>
  );
}

function WorstCase({ preview: { worst_case: worst }, money }: Figured): Element {
  const { products_without_stock: uncounted, daily_budget: budget } = worst;
  return (
    <Card
      title="The worst case"
      hint="If all your stock went to the buyers who gain most from this change, each at their limit."
    >
      <Figures
        items={[
          [
            "You would give away",
            `${money(worst.extra)} more`,
            `on ${plural(worst.units, "unit")}`,
          ],
        ]}
      />
      <p>
        {uncounted > 0 &&
          `With no stock figure, one unit is counted for ${plural(uncounted, "product")}, and more could sell. `}
        The deepest discounts on all your stock come to {money(worst.before)} now, and{" "}
        {money(worst.after)} if saved.{" "}
        {budget
          ? `Your budget keeps discounts to ${money(budget)} a day.`
          : "No daily budget caps them."}
      </p>
    </Card>
  );
}

function LastMonth({ visit, preview: { replay }, money }: Figured & { visit: Visit }): Element {
  const { negotiations, is_sample, left_out, bids_met } = replay;
  const title = "The last 30 days, played again";
  if (negotiations === 0)
    return <Card title={title} hint="There are no negotiations to play again." />;
  const hint = (
    <>
      {is_sample
        ? `A sample of ${plural(negotiations, "negotiation")}`
        : plural(negotiations, "negotiation")}
      , with the same baskets and bids, priced from today's catalog as if made on{" "}
      <Time at={replay.priced_at} />.{" "}
      {left_out > 0 &&
        `Left out: ${count(left_out)}, in another currency or for goods that you no longer list. `}
      The totals are of the last offers, whether or not they were taken.
    </>
  );
  return (
    <Card title={title} hint={hint}>
      <Figures
        items={[
          ["Were offered", money(replay.offered)],
          ["With today's policy", money(replay.before), `${plural(bids_met.before, "bid")} met`],
          ["If saved", money(replay.after), `${plural(bids_met.after, "bid")} met`],
          ["Would end lower", count(replay.lower), `and ${count(replay.higher)} higher`],
        ]}
      />
      {replay.examples.length > 0 && (
        <DataTable
          label="The negotiations that change most"
          rows={replay.examples}
          columns={[
            {
              heading: "Goods",
              cell: ({ id, items }) => (
                <a href={visit.href(`/negotiations/${id}`)} target="_blank" rel="noreferrer">
                  {goodsOf({ lines: items })}
                </a>
              ),
            },
            { heading: "Last bid", figure: true, cell: (row) => money(row.last_bid) },
            { heading: "Was offered", figure: true, cell: (row) => money(row.offered) },
            { heading: "Today", figure: true, cell: (row) => money(row.before) },
            {
              heading: "If saved",
              figure: true,
              cell: (row) => <strong>{money(row.after)}</strong>,
            },
          ]}
        />
      )}
    </Card>
  );
}

function Save({ visit, draft, preview, back }: Props): Element {
  const { held, drops, differences } = preview;
  const others = (
    <>
      {!draft.edit.restore && <Command do={back}>Change it</Command>}
      <a class="button quiet" href={visit.href("/policy")}>
        Leave without saving
      </a>
    </>
  );
  return (
    <DraftForm visit={visit} draft={draft} fields={{ confirm: held?.confirm, back }}>
      {differences.length === 0 ? (
        <div class="commands">{others}</div>
      ) : (
        <Card title="Save" hint="Offers that are already made stay good, unless you withdraw them.">
          {held && (
            <p class="caution">
              <strong>This could cost you money.</strong> {messageInWords(held.summary)}
            </p>
          )}
          {drops && (
            <p class="caution">
              An earlier edit is held. Saving this one drops it. It came from {drops.source}.
            </p>
          )}
          <Field
            label="Note, if you want one"
            name="note"
            value={draft.edit.note}
            maxlength={MAX_NOTE_LENGTH}
          />
          {/* Enter presses the first button, so that one must be the safe one. */}
          <div class="commands">
            <Command do="save" class={held ? undefined : "primary"}>
              {held ? "Hold it, to decide later" : "Save and put in force"}
            </Command>
            {held && (
              <Command do="confirm" class="primary">
                I mean it: put it in force
              </Command>
            )}
            {others}
          </div>
        </Card>
      )}
    </DraftForm>
  );
}
