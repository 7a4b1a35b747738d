import { addressOf } from "../addresses/address.ts";
import { keyOfStep } from "../addresses/parse.ts";
import { pathStepOf } from "../config/blocks/lifecycle.ts";
import type { Edge, Node, NodeOf } from "../config/node.ts";
import { referenceOf } from "../config/references.ts";
import { remember } from "../graph/maps.ts";
import type { Plan } from "../plan/plan.ts";
import { enclosing, type Frame } from "../scope/frame.ts";
import { rangeAt } from "../scope/layout.ts";
import type { Run } from "../scope/run.ts";
import type { Traversal } from "../syntax/tree.ts";
import { formatPath, type Path } from "../values/path.ts";
import { sortedByKey } from "../values/text.ts";

export type Placed = readonly [Node, Frame];

const framesBelow = (top: Frame, { tree }: Node): Frame[] =>
  tree.path
    .slice(top.tree.path.length)
    .reduce((frames, call) => frames.flatMap(({ calls }) => calls.get(call)?.frames ?? []), [top]);

function attributeNamed(node: NodeOf<"resource">, frame: Frame, traversal: Traversal): Plan["relevant"][number] {
  const steps = traversal.steps.slice(referenceOf(traversal).steps);
  const key = keyOfStep(steps[0]) ?? null;
  return {
    resource: addressOf(node.block, frame.instance, key).id,
    path: steps.slice(key === null ? 0 : 1).map(pathStepOf),
  };
}

/** The references in the argument at a path, or in all of the block if there is no path. */
function edgesBehind({ providers }: Run, node: NodeOf<"resource">, path: Path): readonly Edge[] {
  if (path.length === 0) return node.edges;
  const range = rangeAt(node.resource.body, providers.resource(node.provider.ref.source, node.block).block, path);
  const isInside = ({ range: at }: Traversal): boolean =>
    at.file === range?.file && at.start >= range.start && at.end <= range.end;
  return node.edges.filter(({ traversal }) => traversal && isInside(traversal));
}

/** The attributes that feed the nodes that change, directly or through other values. */
export function relevantAttributes(run: Run, changing: Iterable<Placed>): Plan["relevant"] {
  const found = new Map<string, Plan["relevant"][number]>();
  const followed = new Map<Frame, Set<Edge | Node>>();
  const isNew = (frame: Frame, what: Edge | Node): boolean => {
    const seen = remember(followed, frame, () => new Set());
    return !seen.has(what) && Boolean(seen.add(what));
  };
  const queue = Array.from(changing, ([{ edges }, frame]) => ({ edges, frame }));
  for (const { edges, frame } of queue) {
    for (const edge of edges) {
      const { to, kind, traversal, shared } = edge;
      const top = enclosing(frame, shared);
      if (kind !== "value" || (!traversal && to.kind !== "output") || !isNew(top, to.kind === "resource" ? edge : to))
        continue;
      for (const inner of framesBelow(top, to)) {
        if (to.kind !== "resource" || !traversal) queue.push({ edges: to.edges, frame: inner });
        else {
          const attribute = attributeNamed(to, inner, traversal);
          found.set(attribute.resource + formatPath(attribute.path), attribute);
          queue.push({ edges: edgesBehind(run, to, attribute.path), frame: inner });
        }
      }
    }
  }
  return [...sortedByKey(found).values()];
}
