import type { Kind, Step } from "../content.ts";

/** `wave` counts the operations in the longest chain that this one waits for. */
export type Operation = { readonly step: number; readonly kind: Kind; readonly entry: number; readonly wave: number };

type Direction = "before" | "after";

/** The order of a plan's operations, with its barriers looked through. */
export class Order {
  readonly operations: readonly Operation[];
  readonly waves: number;
  readonly #byStep: (Operation | undefined)[] = [];
  readonly #links: Readonly<Record<Direction, readonly (readonly number[])[]>>;

  constructor(steps: readonly Step[]) {
    const waiters = steps.map((): number[] => []);
    const ends: number[] = [];
    steps.forEach(({ after, work }, step) => {
      for (const earlier of after) waiters[earlier]?.push(step);
      const wave = after.reduce((latest, earlier) => Math.max(latest, ends[earlier] ?? 0), 0);
      ends.push(work ? wave + 1 : wave);
      this.#byStep.push(work && { step, wave, ...work });
    });
    this.#links = { before: steps.map(({ after }) => after), after: waiters };
    this.operations = this.#byStep.filter((operation) => operation !== undefined);
    this.waves = ends.reduce((latest, end) => Math.max(latest, end), 0);
  }

  of(entry: number | undefined): Operation[] {
    return this.operations.filter((operation) => operation.entry === entry);
  }

  /** Those that come directly before or after, the nearest first. */
  next(from: readonly Operation[], direction: Direction): Operation[] {
    const sign = direction === "before" ? -1 : 1;
    const found = this.#explore(from, direction, (step) => this.#byStep[step] === undefined);
    return found.sort((a, b) => sign * (a.wave - b.wave) || a.step - b.step);
  }

  /** Those that come before or after at any distance. */
  all(from: readonly Operation[], direction: Direction): Operation[] {
    return this.#explore(from, direction, () => true);
  }

  #explore(from: readonly Operation[], direction: Direction, passes: (step: number) => boolean): Operation[] {
    const links = this.#links[direction];
    const reached = new Set(from.flatMap(({ step }) => links[step] ?? []));
    for (const step of reached) if (passes(step)) for (const further of links[step] ?? []) reached.add(further);
    return [...reached].flatMap((step) => this.#byStep[step] ?? []);
  }
}
