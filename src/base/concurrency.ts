import { isPending } from "./eventually.ts";
import { PriorityQueue } from "./priority-queue.ts";

export type Limiter = <T>(task: () => Promise<T>, priority?: number) => Promise<T>;

/** Runs at most `width` tasks at once, by priority and then in the order given. */
export function limiter(width: number): Limiter {
  const waiting = new PriorityQueue<() => void>();
  let free = width;
  return async (task, priority = 0) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.add(resolve, priority));
    try {
      return await task();
    } finally {
      const wake = waiting.take();
      if (wake) wake();
      else free++;
    }
  };
}

/** Waits for every task, so that none is still running when an error is acted on. */
export async function settle<T>(tasks: readonly Promise<T>[]): Promise<{ values: T[]; errors: unknown[] }> {
  const values: T[] = [];
  const errors: unknown[] = [];
  for (const result of await Promise.allSettled(tasks)) {
    if (result.status === "fulfilled") values.push(result.value);
    else errors.push(result.reason);
  }
  return { values, errors };
}

/**
 * Runs `work` on each item, at most `width` at once. An item that is waiting has no promise yet, which saves memory.
 */
export async function forEachConcurrently<Item>(
  width: number,
  items: readonly Item[],
  work: (item: Item, index: number) => unknown,
): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < items.length) {
      const result = work(items[next] as Item, next++);
      if (isPending(result)) await result;
    }
  };
  const { errors } = await settle(Array.from({ length: Math.min(width, items.length) }, worker));
  if (errors.length > 0) throw errors[0];
}

/**
 * Runs each step once all the steps in its `after` list have succeeded. A step that gives false blocks what
 * follows it, and independent steps go on. If one throws, no more start, and the error comes once the rest have ended.
 * Of the steps that are ready, those with the highest of the `priorities` start first.
 */
export async function runInOrder<Item extends { readonly after: readonly number[] }>(
  steps: readonly Item[],
  run: (step: Item, index: number) => boolean | Promise<boolean>,
  width = Infinity,
  priorities: readonly number[] = [],
): Promise<void> {
  const waitingFor = steps.map(({ after }) => after.length);
  const dependents: number[][] = steps.map(() => []);
  steps.forEach(({ after }, index) => {
    for (const earlier of after) dependents[earlier]?.push(index);
  });

  const ready = new PriorityQueue<number>();
  const addIfReady = (index: number): void => {
    if (waitingFor[index] === 0) ready.add(index, priorities[index] ?? 0);
  };
  for (const index of steps.keys()) addIfReady(index);
  const errors: unknown[] = [];
  let running = 0;
  await new Promise<void>((resolve) => {
    const finish = (index: number, succeeded: boolean): void => {
      running--;
      if (succeeded) {
        for (const dependent of dependents[index] ?? []) {
          waitingFor[dependent] = (waitingFor[dependent] ?? 0) - 1;
          addIfReady(dependent);
        }
      }
      startMore();
    };
    const start = async (step: Item, index: number): Promise<void> => {
      running++;
      let succeeded = false;
      try {
        succeeded = await run(step, index);
      } catch (caught) {
        errors.push(caught);
        // `run` may throw synchronously. Yield first, so that `finish` does not re-enter the loop in `startMore`.
        await undefined;
      }
      finish(index, succeeded);
    };
    const startMore = (): void => {
      while (running < width && errors.length === 0) {
        const index = ready.take();
        if (index === undefined) break;
        const step = steps[index];
        if (step) void start(step, index);
      }
      if (running === 0) resolve();
    };
    startMore();
  });
  if (errors.length > 0) throw errors[0];
}

/** Does the work on first use and keeps its result. After a failure, the next use tries again. */
export function onceItSucceeds<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= work().catch((caught) => {
      result = undefined;
      throw caught;
    });
    return result;
  };
}
