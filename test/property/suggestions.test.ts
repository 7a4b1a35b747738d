import fc from "fast-check";
import { expect, test } from "vitest";
import { nearest } from "../../src/base/suggestion.ts";

function distance(a, b) {
  if (a === "" || b === "") return a.length + b.length;
  const [restOfA, restOfB] = [a.slice(1), b.slice(1)];
  if (a[0] === b[0]) return distance(restOfA, restOfB);
  return 1 + Math.min(distance(restOfA, b), distance(a, restOfB), distance(restOfA, restOfB));
}

test("the name that is suggested is the first of those that are fewest edits away", () => {
  const word = fc.string({ unit: fc.constantFrom(..."abc"), maxLength: 6 });
  const property = fc.property(word, fc.array(word), fc.nat(3), (name, candidates, limit) => {
    const near = candidates.filter((one) => distance(name, one) <= limit);
    expect(nearest(name, candidates, limit)).toBe(near.sort((a, b) => distance(name, a) - distance(name, b))[0]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
