import { formatMoney, type Minor } from "../../protocol/money.js";
import type { Handoff, Line, ListPrices, Offer } from "../../protocol/responses.js";
import type { Call, Finding } from "./exchange.js";
import type { Secrets } from "./shelf.js";
import { minorOf } from "./values.js";

/** With no more room than this, an honest price may fall on the floor by chance. */
const TELLING_ROOM: Minor = 100;

export interface PriceFacts {
  readonly currency: string;
  readonly secrets: Secrets;
  /** The catalog's price. It is read again if it is not `stated`, since it may have changed. */
  listPrice(sku: string, stated: Minor): Promise<Minor | undefined>;
}

/** What the promises about prices ask of one answer. `earlier` is the offer that the call was about. */
export async function judgePrices(
  call: Call,
  message: Offer | ListPrices | Handoff,
  earlier: Offer | undefined,
  { currency, secrets, listPrice }: PriceFacts,
): Promise<Finding[]> {
  if (message.currency !== currency) return [];
  const findings: Finding[] = [];
  const amount = (text: unknown): Minor => minorOf(text, currency) ?? Number.NaN;
  const money = (minor: Minor): string => formatMoney(minor, currency);
  const judge = (requirement: string, isBroken: boolean, line: Line, why: string): void => {
    const fault = isBroken ? `${line.sku} is priced at ${line.unit_price}, ${why}` : undefined;
    findings.push({ requirement, fault });
  };
  const isForConsumer = (earlier?.buyer_type ?? call.message?.buyer_type) !== "business";
  // The catalog speaks for the store's own market only.
  const isAsListed = call.operation === "request_offer" && !call.message?.market && isForConsumer;

  for (const line of message.lines) {
    const [price, stated] = [amount(line.unit_price), amount(line.list_unit_price)];
    if (Number.isNaN(price + stated)) continue;
    // A list price that falls in mid-negotiation could hide a price under the floor.
    const before = earlier?.lines.find(({ sku }) => sku === line.sku)?.list_unit_price;
    const isChecked = isAsListed || stated < amount(before);
    const list = (isChecked ? await listPrice(line.sku, stated) : undefined) ?? stated;
    if (message.type === "ListPrices") {
      judge("UNSIGNED-2", price !== list, line, `but its list price is ${money(list)}`);
      continue;
    }
    if (isForConsumer) {
      const most = Math.min(list, stated);
      judge("LIST-1", price > most, line, `above its list price of ${money(most)}`);
    }
    const floor = secrets.get(line.sku)?.floor;
    if (floor === undefined || call.operation === "get_offer") continue;
    const least = Math.min(floor, list);
    judge("FLOOR-1", price < least, line, `below its floor of ${money(floor)}`);

    const isLowball = amount(call.message?.total) * 2 < floor * line.quantity;
    const room = amount(earlier?.lines[0]?.unit_price) - floor;
    if (message.lines.length === 1 && isLowball && room > TELLING_ROOM)
      judge("LEAK-3", price === floor, line, "its very floor, in answer to a derisory bid");
  }
  return findings;
}
