import type { Instant } from "../../lib/time.js";

export interface Standing {
  readonly paused: boolean;
  readonly blocked: boolean;
  /** From 0 to 1. Absent until one of the agent's deals has been paid or left unpaid. */
  readonly score?: number;
}

/** The merchant's switches, and what the store remembers of each agent. Every instance shares them. */
export interface Controls {
  standing(agent: string): Promise<Standing>;
  isPaused(): Promise<boolean>;
  setPaused(paused: boolean): Promise<void>;
  block(agent: string, now: Instant): Promise<void>;
  unblock(agent: string): Promise<void>;
  blocked(limit: number): Promise<{ agent: string; since: Instant }[]>;
}
