import { getOrCreate } from "./maps.ts";
import { steadyMs } from "./steady-time.ts";

export type Timing = { readonly name: string; count: number; ms: number };

type StopwatchObserver = {
  onLap(name: string, ms: number): void;
  /** Called as the work starts, and again with its time when it ends. */
  onMeasure(group: string, name: string, ms?: number): void;
};

/** Records where a run's time goes. Laps follow one another, while calls of `measure` may overlap. */
export class Stopwatch {
  readonly laps: Timing[] = [];
  readonly #groups = new Map<string, Map<string, Timing>>();
  readonly #observer: StopwatchObserver | undefined;
  #lapStart: number;

  /** `start` is on the clock of `steadyMs`, whose zero is the start of the process. */
  constructor(start = steadyMs(), observer?: StopwatchObserver) {
    this.#lapStart = start;
    this.#observer = observer;
  }

  /** Names the time since the previous lap. */
  lap(name: string): void {
    const now = steadyMs();
    this.laps.push({ name, count: 1, ms: now - this.#lapStart });
    this.#observer?.onLap(name, now - this.#lapStart);
    this.#lapStart = now;
  }

  async measure<T>(group: string, name: string, work: () => Promise<T>): Promise<T> {
    const began = steadyMs();
    this.#observer?.onMeasure(group, name);
    try {
      return await work();
    } finally {
      const timings = getOrCreate(this.#groups, group, () => new Map());
      const timing = getOrCreate(timings, name, () => ({ name, count: 0, ms: 0 }));
      timing.count++;
      const ms = steadyMs() - began;
      timing.ms += ms;
      this.#observer?.onMeasure(group, name, ms);
    }
  }

  /** What was measured, by group, with the slowest first. */
  groups(): Map<string, Timing[]> {
    return new Map(Array.from(this.#groups, ([group, all]) => [group, [...all.values()].sort((a, b) => b.ms - a.ms)]));
  }
}

/** The group in which each resource instance is measured. Every other group is a provider. */
export const INSTANCES = "instances";
