// Reads the CSV file of `--floors`. It does not use the gateway's catalog readers, because it would
// then misread a floor exactly as the store does, and miss the mistake.
import { parse } from "csv-parse/sync";
import { errorText, SetupError } from "../../../lib/errors.js";
import { plainText } from "../../../lib/plain-text.js";
import { type Minor, parseMoney } from "../../../protocol/money.js";
import type { FloorTable } from "../catalog-sample.js";
import { show } from "../json.js";

/** Checks the heading now, and the rows once the currency is known. `source` names the file. */
export function parseFloorTable(text: string, source: string): (currency: string) => FloorTable {
  const invalid = (cause: string): Error => new SetupError(`${source}: ${plainText(cause)}`);
  let records: string[][];
  try {
    records = parse(text, {
      delimiter: /[,;\t]/.exec(text)?.[0],
      record_delimiter: ["\r\n", "\n", "\r"],
      trim: true,
      relax_column_count: true,
    });
  } catch (error) {
    throw invalid(`is not CSV: ${errorText(error)}`);
  }
  const [heading = [], ...rows] = records;
  const names = heading.map((name) => name.toLowerCase());
  const repeated = ["sku", "floor", "cost"].find((it) => names.indexOf(it) < names.lastIndexOf(it));
  if (repeated) throw invalid(`has two columns named "${repeated}"`);
  if (!names.includes("sku") || !names.includes("floor"))
    throw invalid(
      'must begin with a row that names the columns "sku" and "floor", and perhaps "cost"',
    );

  return (currency) => {
    const table = new Map<string, { floor?: Minor; cost?: Minor }>();
    for (const [index, row] of rows.entries()) {
      if (!row.some(Boolean)) continue;
      const invalidRow = (cause: string): Error => invalid(`row ${index + 2}: ${cause}`);
      const cell = (name: string): string => row[names.indexOf(name)] ?? "";
      const amount = (name: string): Minor | undefined => {
        if (cell(name) === "") return undefined;
        const parsed = parseMoney(cell(name), currency);
        if ("fault" in parsed) throw invalidRow(`the ${name} ${show(cell(name))} ${parsed.fault}`);
        return parsed.amount;
      };
      if (row.length !== names.length)
        throw invalidRow(`has ${row.length} cells, and the heading has ${names.length}`);
      const sku = cell("sku");
      if (sku === "") throw invalidRow("has no sku");
      if (table.has(sku)) throw invalidRow(`names ${show(sku)} for the second time`);
      // Exports write zero for a floor that nobody has filled in, so zero counts as no floor.
      table.set(sku, { floor: amount("floor") || undefined, cost: amount("cost") });
    }
    return table;
  };
}
