// Most steps of a pass over the configuration have their result at once, and a promise costs more than such a step.

/** A result, or a promise of it. A step that gives one may also throw at once. */
export type Eventually<T> = T | Promise<T>;

/** Goes on at once if it can. */
export const andThen = <T, Next>(result: Eventually<T>, next: (value: T) => Eventually<Next>): Eventually<Next> =>
  result instanceof Promise ? result.then(next) : next(result);
