import type { Inspection, ParsedCatalog } from "../../adapters/catalog-files/read.js";
import { SetupError } from "../../lib/errors.js";
import { inspectCatalog, readCatalogFiles } from "../../runtime/node/catalog-file.js";

export const ASSUMED_CURRENCY = "USD";

export interface Survey {
  /** Absent if not even the columns could be made out. */
  readonly found?: Inspection;
  /** From the flag or the file. Absent if neither says. */
  readonly currency?: string;
  readonly notes: readonly string[];
  /** What the file leaves open, and a key of the configuration's `catalog` section must settle. */
  readonly fault?: string;
}

/** Reads the export as `serve` will. Throws a SetupError if no configuration could make it readable. */
export async function surveyCatalog(file: string, flag: string | undefined): Promise<Survey> {
  let found: Inspection | undefined;
  let currency = flag;
  try {
    found = await inspectCatalog(file).catch((error: unknown) => {
      // Only the currency tells "Price (Ksh)", or which of two prices is the store's.
      if (flag && error instanceof SetupError) return undefined;
      throw error;
    });
    currency ??= found?.currency;
    const reading = await readCatalogFiles({ file }, currency ?? ASSUMED_CURRENCY, ".");
    return { found: found ?? inspectionOf(reading), currency, notes: reading.notes };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    if (/\bcatalog\.(columns|dates|decimal|encoding|time_zone)\b/.test(error.message)) {
      return { found, currency, notes: [], fault: error.message };
    }
    if (currency || !found) throw error;
    throw new SetupError(
      `${error.message}\nThe file names no currency, so it was read as ${ASSUMED_CURRENCY}. If that is wrong, give --currency.`,
    );
  }
}

function inspectionOf({ format, products, notes }: ParsedCatalog): Inspection {
  return {
    format,
    products: products.length,
    withCosts: products.filter(({ cost }) => cost).length,
    withFloors: products.filter(({ floor }) => floor).length,
    notes,
  };
}
