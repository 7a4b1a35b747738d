import { components } from "../graph/components.ts";
import { append, groupBy } from "../graph/maps.ts";
import type { Step } from "./selection.ts";

/** The names of the roots that one machine runs, in order. */
export type Job = readonly string[];

export type JobLimits = { readonly waves: number; readonly jobs: number };

/** Counted from 0. A root is in the wave after the last of those that it depends on. */
export function waveNumbers(steps: readonly Step[]): number[] {
  const numbers: number[] = [];
  for (const { after } of steps) numbers.push(Math.max(0, ...after.map((index) => (numbers[index] ?? 0) + 1)));
  return numbers;
}

/** Roots that depend on one another within a wave must share a job, which runs them in order. */
function unitsOf(members: readonly number[], steps: readonly Step[]): number[][] {
  const inside = new Set(members);
  const neighbours = new Map<number, number[]>();
  for (const index of members) {
    for (const earlier of steps[index]?.after.filter((one) => inside.has(one)) ?? []) {
      append(neighbours, index, earlier);
      append(neighbours, earlier, index);
    }
  }
  return components(members, (index) => neighbours.get(index) ?? []);
}

/** Each wave has one job, and each further job goes to the wave whose jobs are the fullest. */
function shareOut(sizes: readonly number[], total: number): number[] {
  const shares = sizes.map(() => 1);
  for (let left = total - sizes.length; left > 0; left--) {
    const loads = sizes.map((size, wave) => size / (shares[wave] ?? 1));
    const fullest = loads.indexOf(Math.max(...loads));
    if ((loads[fullest] ?? 0) <= 1) break;
    shares[fullest] = (shares[fullest] ?? 0) + 1;
  }
  return shares;
}

/** The jobs of each wave. What lies deeper than the last wave is folded into it. */
export function jobsInWaves(steps: readonly Step[], limits: JobLimits): Job[][] {
  const numbers = waveNumbers(steps);
  const last = Math.min(limits.waves, limits.jobs) - 1;
  const waves = [...groupBy(steps.keys(), (index) => Math.min(numbers[index] ?? 0, last)).values()].map((members) =>
    unitsOf(members, steps),
  );
  const shares = shareOut(
    waves.map((units) => units.length),
    limits.jobs,
  );
  return waves.map((units, wave) =>
    Array.from(groupBy(units.entries(), ([at]) => at % (shares[wave] ?? 1)).values(), (job) =>
      job
        .flatMap(([, unit]) => unit)
        .sort((a, b) => a - b)
        .flatMap((index) => steps[index]?.root.name ?? []),
    ),
  );
}
