import { remember } from "./maps.ts";

export type Timing = { readonly name: string; count: number; ms: number };

/** Where a run's time goes. Laps follow one another, and what is `measured` may overlap. */
export class Stopwatch {
  readonly laps: Timing[] = [];
  readonly #groups = new Map<string, Map<string, Timing>>();
  #lapStart: number;

  /** `start` is on the clock of `performance.now()`, whose zero is the start of the process. */
  constructor(start = performance.now()) {
    this.#lapStart = start;
  }

  /** Names the time since the previous lap. */
  lap(name: string): void {
    const now = performance.now();
    this.laps.push({ name, count: 1, ms: now - this.#lapStart });
    this.#lapStart = now;
  }

  async measure<T>(group: string, name: string, work: () => Promise<T>): Promise<T> {
    const began = performance.now();
    try {
      return await work();
    } finally {
      const timings = remember(this.#groups, group, () => new Map());
      const timing = remember(timings, name, () => ({ name, count: 0, ms: 0 }));
      timing.count++;
      timing.ms += performance.now() - began;
    }
  }

  /** What was measured, by group, with the slowest first. */
  groups(): Map<string, Timing[]> {
    return new Map(Array.from(this.#groups, ([group, all]) => [group, [...all.values()].sort((a, b) => b.ms - a.ms)]));
  }
}

/** The group in which each resource instance is measured. Every other group is a provider. */
export const INSTANCES = "instances";
