import { parse } from "csv-parse/sync";
import { type Minor, parseMoney } from "../../../protocol/money.js";
import { show } from "../json.js";
import type { Secret, Secrets } from "../shelf.js";

/** The table cannot be used. The message says where and why. */
export class FloorsFault extends Error {}

/**
 * A CSV table of floors and costs. The gateway's catalog readers are not used: a validator that
 * shared them would misread a floor exactly as the store does.
 */
export function parseFloors(text: string): (currency: string) => Secrets {
  const [heading = [], ...rows] = recordsOf(text);
  const names = heading.map((name) => name.toLowerCase());
  const repeated = ["sku", "floor", "cost"].find((it) => names.indexOf(it) < names.lastIndexOf(it));
  if (repeated) throw new FloorsFault(`has two columns named "${repeated}"`);
  if (!names.includes("sku") || !names.includes("floor"))
    throw new FloorsFault(
      'must begin with a row that names the columns "sku" and "floor", and perhaps "cost"',
    );

  return (currency) => {
    const secrets = new Map<string, Secret>();
    for (const [index, row] of rows.entries()) {
      if (!row.some(Boolean)) continue;
      const fault = (cause: string): Error => new FloorsFault(`row ${index + 2}: ${cause}`);
      const cell = (name: string): string => row[names.indexOf(name)] ?? "";
      const amount = (name: string): Minor | undefined => {
        if (cell(name) === "") return undefined;
        const parsed = parseMoney(cell(name), currency);
        if ("fault" in parsed) throw fault(`the ${name} ${show(cell(name))} ${parsed.fault}`);
        return parsed.amount;
      };
      if (row.length !== names.length)
        throw fault(`has ${row.length} cells, and the heading has ${names.length}`);
      const sku = cell("sku");
      if (sku === "") throw fault("has no sku");
      if (secrets.has(sku)) throw fault(`names ${show(sku)} for the second time`);
      // Exports write zero for a floor that nobody has filled in, and no price could break it.
      secrets.set(sku, { floor: amount("floor") || undefined, cost: amount("cost") });
    }
    return secrets;
  };
}

function recordsOf(text: string): string[][] {
  try {
    return parse(text, {
      delimiter: /[,;\t]/.exec(text)?.[0],
      record_delimiter: ["\r\n", "\n", "\r"],
      trim: true,
      relax_column_count: true,
    });
  } catch (error) {
    throw new FloorsFault(`is not CSV: ${(error as Error).message}`);
  }
}
