import { SetupError } from "../../lib/errors.js";

const MAX_FAULTS = 20;
const MAX_EXAMPLES = 5;

/** Gathers what is wrong with one file, so that the merchant can fix it in one go. */
export class FileReport {
  /** What a place in this file is called. */
  unit: "row" | "line" | "item" = "row";
  readonly #faults: string[] = [];
  readonly #notes = new Map<string, { count: number; places: number[] }>();

  constructor(readonly file: string) {}

  /** For a fault that stops the reading. The error also lists the faults found before it. */
  error(message: string, place?: number): SetupError {
    return new SetupError([...this.#faults, this.#locate(message, place)].join("\n"));
  }

  /** For a fault in one row. Reading goes on, and `throwFaults` throws at the end. */
  fault(place: number, message: string): void {
    if (this.#faults.length === MAX_FAULTS) throw this.error("has more faults than these");
    this.#faults.push(this.#locate(message, place));
  }

  throwFaults(): void {
    if (this.#faults.length > 0) throw new SetupError(this.#faults.join("\n"));
  }

  /** Something that the merchant should know, but that does not stop the import. */
  note(message: string, place?: number): void {
    const note = this.#notes.get(message) ?? { count: 0, places: [] };
    this.#notes.set(message, note);
    if (place !== undefined && note.count++ < MAX_EXAMPLES) note.places.push(place);
  }

  notes(): string[] {
    return [...this.#notes].map(([message, { count, places }]) => {
      if (count === 0) return this.#locate(message);
      const more = count > places.length ? ` and ${count - places.length} more` : "";
      return this.#locate(
        `${this.unit}${count > 1 ? "s" : ""} ${places.join(", ")}${more}: ${message}`,
      );
    });
  }

  #locate(message: string, place?: number): string {
    return `${this.file}: ${place === undefined ? "" : `${this.unit} ${place}: `}${message}`;
  }
}
