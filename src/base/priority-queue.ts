type Entry<Item> = { readonly item: Item; readonly priority: number; readonly arrival: number };

const precedes = <Item>(a: Entry<Item>, b: Entry<Item> | undefined): boolean =>
  !b || (a.priority === b.priority ? a.arrival < b.arrival : a.priority > b.priority);

/** Gives the item with the highest priority first, and equal ones in the order of their arrival. */
export class PriorityQueue<Item> {
  readonly #heap: Entry<Item>[] = [];
  #arrivals = 0;

  add(item: Item, priority: number): void {
    const heap = this.#heap;
    const entry = { item, priority, arrival: this.#arrivals++ };
    let at = heap.length;
    while (at > 0) {
      const parent = heap[(at - 1) >> 1];
      if (!parent || !precedes(entry, parent)) break;
      heap[at] = parent;
      at = (at - 1) >> 1;
    }
    heap[at] = entry;
  }

  take(): Item | undefined {
    const heap = this.#heap;
    const first = heap[0];
    const last = heap.pop();
    if (!last || last === first) return first?.item;
    let at = 0;
    for (let left = heap[1]; left; left = heap[2 * at + 1]) {
      const next = precedes(left, heap[2 * at + 2]) ? 2 * at + 1 : 2 * at + 2;
      const child = heap[next];
      if (!child || precedes(last, child)) break;
      heap[at] = child;
      at = next;
    }
    heap[at] = last;
    return first?.item;
  }
}
