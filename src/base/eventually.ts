// Most steps of a pass over the configuration have their result at once, and a promise costs more than such a step.

/** A result, or a promise of it. A step that gives one may also throw at once. */
export type Eventually<T> = T | Promise<T>;

/** Not `instanceof`, which misses Node's own promises where the library runs in a context of its own, as under Jest. */
export const isPending = <T>(result: Eventually<T>): result is Promise<T> =>
  typeof (result as Partial<Promise<T>> | null | undefined)?.then === "function";

/** Goes on at once if it can. */
export const andThen = <T, Next>(result: Eventually<T>, next: (value: T) => Eventually<Next>): Eventually<Next> =>
  isPending(result) ? result.then(next) : next(result);
