/** Ends the task that holds a place. */
type Displace = () => void;

/**
 * Bounds how many tasks run at once, and never turns a new one away: when it is full, a task of the
 * group with the most places gives way. So tasks that hang cannot keep others out.
 */
export class FairPool {
  /** Groups and their tasks, both oldest first. */
  readonly #groups = new Map<string, Displace[]>();
  #free: number;

  constructor(size: number) {
    this.#free = size;
  }

  placesOf(group: string): number {
    return this.#groups.get(group)?.length ?? 0;
  }

  /** Gives undefined if the task is displaced. Its signal aborts when its place is lost or left. */
  async run<T>(group: string, task: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    if (this.#free === 0) this.#makeRoom();
    const controller = new AbortController();
    let displace: Displace = () => {};
    // Through a promise, because on Workers one request may not abort another's signal.
    const displaced = new Promise<void>((resolve) => {
      displace = resolve;
    }).then(() => void controller.abort());
    this.#groups.set(group, [...(this.#groups.get(group) ?? []), displace]);
    this.#free--;
    try {
      // Lets a displaced task stop before this one starts.
      await undefined;
      if (!this.#groups.get(group)?.includes(displace)) return undefined;
      return await Promise.race([displaced, task(controller.signal)]);
    } finally {
      this.#leave(group, displace);
    }
  }

  /** Of the largest groups the oldest gives way. It loses its newest task, which has done least. */
  #makeRoom(): void {
    const [group, tasks] = [...this.#groups].reduce((largest, next) =>
      next[1].length > largest[1].length ? next : largest,
    );
    this.#leave(group, tasks.at(-1) as Displace);
  }

  #leave(group: string, displace: Displace): void {
    const tasks = this.#groups.get(group) ?? [];
    if (!tasks.includes(displace)) return;
    tasks.splice(tasks.indexOf(displace), 1);
    if (tasks.length === 0) this.#groups.delete(group);
    this.#free++;
    displace();
  }
}
