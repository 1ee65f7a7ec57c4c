import type { Finding } from "../../adapters/platforms/common/platform.js";
import { plainText } from "../../lib/plain-text.js";

export interface Column<Row> {
  readonly heading: string;
  readonly cell: (row: Row) => string;
  readonly alignRight?: boolean;
}

/** The lines of a table. Control characters are removed, since cells hold a catalog's text. */
export function tabulate<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string[] {
  const lines = [
    columns.map(({ heading }) => heading),
    ...rows.map((row) => columns.map(({ cell }) => plainText(cell(row)))),
  ];
  const widths = columns.map((_, index) =>
    lines.reduce((width, cells) => Math.max(width, cells[index]?.length ?? 0), 0),
  );
  const pad = (cell: string, index: number): string =>
    columns[index]?.alignRight
      ? cell.padStart(widths[index] ?? 0)
      : cell.padEnd(widths[index] ?? 0);
  return lines.map((cells) => cells.map(pad).join("  ").trimEnd());
}

/** Resolves on the first SIGINT or SIGTERM. A second one ends the process at once. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

export function findingLine({ level, message }: Finding): string {
  return `${level}: ${plainText(message, 2000)}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
