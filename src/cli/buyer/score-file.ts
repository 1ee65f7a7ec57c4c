import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { NEWCOMER_SCORE, nextScore, type Scores } from "../../buyer/purchase/stores.js";
import { errorText } from "../../lib/errors.js";

const ScoreFile = z.record(z.string(), z.number().min(0).max(1));

/**
 * Scores in a JSON file. Throws if the file is there and cannot be read, and leaves it alone.
 * A later fault only goes to `warn`: it must not cost the person a handoff.
 */
export function openScoreFile(path: string, warn: (message: string) => void): Scores {
  let scores = read(path);
  const of = (store: string): number => scores[new URL(store).origin] ?? NEWCOMER_SCORE;
  return {
    of,
    record(address, conduct) {
      const store = new URL(address).origin;
      const before = of(store);
      scores[store] = nextScore(before, conduct);
      try {
        // Read again, since a desk and a command may share the file.
        const saved = read(path);
        scores = { ...scores, ...saved, [store]: nextScore(saved[store] ?? before, conduct) };
        write(path, scores);
      } catch (error) {
        warn(`The score of ${store} was not saved: ${errorText(error)}`);
      }
    },
  };
}

function read(path: string): Record<string, number> {
  if (!existsSync(path)) return {};
  const text = new TextDecoder().decode(readFileSync(path));
  try {
    return ScoreFile.parse(JSON.parse(text));
  } catch {
    throw new Error(`${path}: must be JSON that gives each store 0 to 1. Mend it or delete it.`);
  }
}

function write(path: string, scores: Record<string, number>): void {
  const draft = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${JSON.stringify(scores, null, 2)}\n`);
  renameSync(draft, path);
}
