import { SetupError } from "../../../lib/errors.js";

const MAX_FAULTS = 20;
const MAX_EXAMPLES = 5;
const OTHER_FAULTS = "other faults, which are named once those above are mended";

/** The places that one message is about. */
class Places {
  count = 0;
  readonly examples: number[] = [];
  #last: number | undefined;

  add(place: number): void {
    // A row that lists several variants counts once.
    if (place !== this.#last && this.count++ < MAX_EXAMPLES) this.examples.push(place);
    this.#last = place;
  }
}

/**
 * Gathers what is wrong with one file, so that the merchant can fix it in one go. However many rows
 * there are, the notes stay within `MAX_NOTES` and count them all.
 */
export class FileReport {
  /** What a place in this file is called. */
  unit: "row" | "line" | "item" = "row";
  readonly #faults: string[] = [];
  readonly #notes = new Map<string, Places>();
  /** The faults of single rows, by cause. */
  readonly #rowFaults = new Map<string, Places>();
  readonly #leftOut = new Set<number>();

  constructor(readonly file: string) {}

  /** For a fault that stops the reading. The error also lists the faults found before it. */
  error(message: string, place?: number): SetupError {
    return new SetupError([...this.#faults, this.locate(message, place)].join("\n"));
  }

  /** For a fault that casts doubt on the whole file. Reading goes on until `throwFaults`. */
  fault(place: number, message: string): void {
    if (this.#faults.length === MAX_FAULTS) throw this.error("has more faults than these");
    this.#faults.push(this.locate(message, place));
  }

  throwFaults(): void {
    if (this.#faults.length > 0) throw new SetupError(this.#faults.join("\n"));
  }

  /** For a row that the shop does not sell, such as a draft. */
  leaveOut(place: number, reason: string): void {
    this.#leftOut.add(place);
    this.note(`left out as ${reason}`, place);
  }

  /** For a row that is left out because it cannot be read. */
  reject(place: number, cause: string): void {
    this.#leftOut.add(place);
    const isNamed = this.#rowFaults.has(cause) || this.#rowFaults.size < MAX_FAULTS;
    record(this.#rowFaults, isNamed ? cause : OTHER_FAULTS, place);
  }

  /** How many rows were rejected. */
  get rejected(): number {
    return [...this.#rowFaults.values()].reduce((total, { count }) => total + count, 0);
  }

  /** Something that the merchant should know, but that does not stop the import. */
  note(message: string, place?: number): void {
    record(this.#notes, message, place);
  }

  notes(): string[] {
    const { size } = this.#leftOut;
    const total = size === 1 ? `1 ${this.unit} is left out` : `${size} ${this.unit}s are left out`;
    return [
      ...(size > 0 ? [this.locate(total)] : []),
      ...this.#lines(this.#rowFaults, "left out: "),
      ...this.#lines(this.#notes),
    ];
  }

  /** For a file that leaves too little to sell. The error says what became of each row. */
  refusal(message: string): SetupError {
    const lines = [...this.#lines(this.#rowFaults), ...this.#lines(this.#notes)];
    return new SetupError([this.locate(message), ...lines].join("\n"));
  }

  locate(message: string, place?: number): string {
    return `${this.file}: ${place === undefined ? "" : `${this.unit} ${place}: `}${message}`;
  }

  #lines(messages: ReadonlyMap<string, Places>, prefix = ""): string[] {
    return [...messages].map(([message, { count, examples }]) => {
      if (count === 0) return this.locate(message);
      const more = count > examples.length ? ` and ${count - examples.length} more` : "";
      const places = `${this.unit}${count > 1 ? "s" : ""} ${examples.join(", ")}${more}`;
      return this.locate(`${places}: ${prefix}${message}`);
    });
  }
}

function record(messages: Map<string, Places>, message: string, place?: number): void {
  const places = messages.get(message) ?? new Places();
  messages.set(message, places);
  if (place !== undefined) places.add(place);
}
