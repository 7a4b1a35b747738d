/** Elements in a collection that one call or one `for` expression builds. */
export const MAX_COLLECTION_LENGTH = 1_000_000;

/** UTF-16 units in a string that one call or one template builds. */
export const MAX_STRING_LENGTH = 64 * 1024 * 1024;

/** Turns of all the loops in one expression. It stops loops within loops whose results are each small. */
export const MAX_ITERATIONS = 10_000_000;

/** Templates that render one another. */
export const MAX_TEMPLATE_DEPTH = 16;

/** `try` and `can` do not catch this: the references would have a value, so a fallback would be a wrong answer. */
export class LimitError extends Error {}

export function checkCollectionLength(length: number): void {
  if (length <= MAX_COLLECTION_LENGTH) return;
  throw new LimitError(`The result is over the limit of ${MAX_COLLECTION_LENGTH} elements in a computed collection.`);
}

export function checkStringLength(length: number): void {
  if (length <= MAX_STRING_LENGTH) return;
  throw new LimitError(`The result is over the limit of ${MAX_STRING_LENGTH} characters in a computed string.`);
}
