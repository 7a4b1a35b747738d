import { getOrCreate } from "./maps.ts";

/** A node of a trie. `rank` is the position of the candidate that ends here. */
type Prefix = { readonly next: Map<string, Prefix>; candidate?: { readonly text: string; readonly rank: number } };

/** The edit distances from a prefix with one more character to each prefix of `name`, given those without it. */
function nextDistances(above: readonly number[], name: string, character: string): number[] {
  const row = [(above[0] ?? 0) + 1];
  for (let column = 1; column <= name.length; column++) {
    const substitute = (above[column - 1] ?? 0) + (name[column - 1] === character ? 0 : 1);
    row.push(Math.min(substitute, (above[column] ?? 0) + 1, (row[column - 1] ?? 0) + 1));
  }
  return row;
}

/** Names to suggest from. Those that share a prefix share its work, so a search does not grow with their number. */
export class Spellings {
  readonly #root: Prefix = { next: new Map() };

  constructor(candidates: Iterable<string>) {
    for (const [rank, text] of [...candidates].entries()) {
      let prefix = this.#root;
      for (const character of text.split("")) prefix = getOrCreate(prefix.next, character, () => ({ next: new Map() }));
      prefix.candidate ??= { text, rank };
    }
  }

  /** The first candidate of those that are fewest edits away, if any is within `limit`. */
  nearest(name: string, limit: number): string | undefined {
    let best = { distance: limit, rank: Infinity, text: undefined as string | undefined };
    const pending: [Prefix, number[]][] = [[this.#root, Array.from({ length: name.length + 1 }, (_, at) => at)]];
    for (let top = pending.pop(); top; top = pending.pop()) {
      const [{ next, candidate }, distances] = top;
      const distance = distances[name.length] ?? 0;
      if (candidate && (distance - best.distance || candidate.rank - best.rank) < 0) best = { ...candidate, distance };
      for (const [character, longer] of next) {
        const row = nextDistances(distances, name, character);
        if (row.some((one) => one <= best.distance)) pending.push([longer, row]);
      }
    }
    return best.text;
  }
}

export function nearest(name: string, candidates: Iterable<string> | Spellings, limit = 2): string | undefined {
  if (candidates instanceof Spellings) return candidates.nearest(name, limit);
  const mayBeNear = (candidate: string): boolean => Math.abs(candidate.length - name.length) <= limit;
  return new Spellings([...candidates].filter(mayBeNear)).nearest(name, limit);
}

/** A sentence to append to a detail, with its leading space, or nothing. */
export function didYouMean(name: string, candidates: Iterable<string> | Spellings): string {
  const match = nearest(name, candidates);
  return match === undefined ? "" : ` Did you mean "${match}"?`;
}
