export type Successors<Vertex> = (vertex: Vertex) => readonly Vertex[];

type Visit<Vertex> = {
  readonly vertex: Vertex;
  readonly successors: readonly Vertex[];
  readonly order: number;
  low: number;
  next: number;
  open: boolean;
};

/**
 * The strongly connected components (Tarjan's algorithm, without recursion). Each comes after all that it reaches,
 * so for an acyclic graph this is a topological order with successors first.
 */
export function components<Vertex>(vertices: Iterable<Vertex>, successorsOf: Successors<Vertex>): Vertex[][] {
  const visits = new Map<Vertex, Visit<Vertex>>();
  const unassigned: Visit<Vertex>[] = [];
  const path: Visit<Vertex>[] = [];
  const found: Vertex[][] = [];

  const enter = (vertex: Vertex): void => {
    const visit = {
      vertex,
      successors: successorsOf(vertex),
      order: visits.size,
      low: visits.size,
      next: 0,
      open: true,
    };
    visits.set(vertex, visit);
    unassigned.push(visit);
    path.push(visit);
  };

  const leave = (visit: Visit<Vertex>): void => {
    path.pop();
    const parent = path.at(-1);
    if (parent) parent.low = Math.min(parent.low, visit.low);
    if (visit.low !== visit.order) return;
    const members = unassigned.splice(unassigned.lastIndexOf(visit));
    for (const member of members) member.open = false;
    found.push(members.map((member) => member.vertex));
  };

  for (const start of vertices) {
    if (!visits.has(start)) enter(start);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const successor = visit.successors[visit.next++];
      if (successor === undefined) {
        leave(visit);
        continue;
      }
      const seen = visits.get(successor);
      if (!seen) enter(successor);
      else if (seen.open) visit.low = Math.min(visit.low, seen.order);
    }
  }
  return found;
}
