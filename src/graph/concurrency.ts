export type Limiter = <T>(task: () => Promise<T>) => Promise<T>;

/** Runs at most `width` tasks at once, in the order given. */
export function limiter(width: number): Limiter {
  // Array.shift is linear once an array is large, so the queue is read through a cursor.
  const waiting: ((() => void) | undefined)[] = [];
  let next = 0;
  let free = width;
  return async (task) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      const wake = waiting[next];
      if (wake) waiting[next++] = undefined;
      else free++;
      wake?.();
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
 * Runs each step once all the steps in its `after` list have succeeded. A step that gives false blocks what
 * follows it, and independent steps go on. If one throws, no more start, and the error comes once the rest have ended.
 */
export async function runInOrder<Step extends { readonly after: readonly number[] }>(
  steps: readonly Step[],
  run: (step: Step, index: number) => boolean | Promise<boolean>,
): Promise<void> {
  const waitingFor = steps.map(({ after }) => after.length);
  const followers: number[][] = steps.map(() => []);
  steps.forEach(({ after }, index) => {
    for (const earlier of after) followers[earlier]?.push(index);
  });

  const started: Promise<void>[] = [];
  const errors: unknown[] = [];
  const start = async (index: number): Promise<void> => {
    const step = steps[index];
    if (!step || errors.length > 0 || !(await run(step, index))) return;
    for (const follower of followers[index] ?? []) {
      waitingFor[follower] = (waitingFor[follower] ?? 0) - 1;
      if (waitingFor[follower] === 0) launch(follower);
    }
  };
  const launch = (index: number): void => {
    started.push(start(index).catch((error: unknown) => void errors.push(error)));
  };
  steps.forEach(({ after }, index) => {
    if (after.length === 0) launch(index);
  });
  for (const task of started) await task;
  if (errors.length > 0) throw errors[0];
}
