import { once } from "node:events";
import { createInterface } from "node:readline";

export interface Terminal {
  /** The end of input is a no. */
  confirm(question: string): Promise<boolean>;
  close(): void;
}

/** Lines that come between two questions are dropped, so that a yes typed twice approves one thing. */
export function openTerminal(): Terminal {
  const lines = createInterface({ input: process.stdin });
  const ended = once(lines, "close");
  return {
    async confirm(question) {
      process.stdout.write(question);
      const [answer = ""] = await Promise.race([once(lines, "line"), ended]);
      console.log();
      return /^\s*y(es)?\s*$/i.test(answer);
    },
    close() {
      lines.close();
      process.stdin.destroy();
    },
  };
}
