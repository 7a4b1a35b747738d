import { pathValue } from "../config/early.ts";
import type { Node, NodeOf } from "../config/node.ts";
import { outputNamed, referenceOf } from "../config/references.ts";
import { failure, present } from "../diagnostics/diagnostic.ts";
import { remember } from "../graph/maps.ts";
import type { Traversal } from "../syntax/tree.ts";
import { tryConvert } from "../values/convert.ts";
import { dynamicType, listType, mapType, objectType, withoutOptional } from "../values/type.ts";
import { boolValue, EPHEMERAL, objectValue, stringValue, type Value, withMarks } from "../values/value.ts";
import { aggregate } from "./expansion.ts";
import type { Frame, Place } from "./frame.ts";
import type { Run } from "./run.ts";

export const nodeNamed = ({ configuration }: Run, { tree }: Pick<Frame, "tree">, name: string): Node =>
  present(configuration.graph.named.get(tree)?.get(name), name);

/** Evaluation never waits. If a value is not there, the reference graph lacks an edge, which is our bug. */
const valueIn = (node: Node, frame: Frame): Value => present(frame.values.get(node), `the value of ${node.id}`);

/** What the name of a call stands for, if only these outputs are wanted. */
export function callValue(frame: Frame, name: string, outputs: readonly NodeOf<"output">[]): Value {
  const { expansion, frames } = present(frame.calls.get(name), `the instances of module.${name}`);
  const objectOf = (child: Frame): Value =>
    objectValue(outputs.map((node) => [node.output.name, valueIn(node, child)]));
  const value = aggregate(expansion, frames.map(objectOf));
  // As in Terraform, the instances form a list or a map if every output declares a type that they are sure to share.
  const declared = [...(frame.tree.children.get(name)?.module.outputs.values() ?? [])];
  const isRepeated = expansion.known && (expansion.kind === "count" || expansion.kind === "for_each");
  if (!isRepeated || declared.some(({ constraint }) => !constraint || constraint.type.hasDynamic)) return value;
  const element = objectType(
    outputs.map(({ output }) => [output.name, withoutOptional(output.constraint?.type ?? dynamicType)]),
  );
  return tryConvert(value, expansion.kind === "count" ? listType(element) : mapType(element)) ?? value;
}

function moduleValue(run: Run, frame: Frame, name: string, traversal: Traversal): Value {
  const whole = nodeNamed(run, frame, `module.${name}`);
  if (whole.kind !== "module") throw new Error(`${whole.id} is not a module call`);
  const { repetition } = whole.call;
  const named = outputNamed(traversal, repetition !== undefined && repetition.kind !== "enabled");
  const output = run.configuration.graph.named.get(whole.child)?.get(`output.${named}`);
  if (named === undefined || output?.kind !== "output") return valueIn(whole, frame);
  return remember(frame.values, output, () => callValue(frame, name, [output]));
}

function elementValue({ element }: Place, name: string, { range }: Traversal): Value {
  if (element) return name === "value" ? element.value : element.name;
  throw failure("Invalid reference", "This has a meaning only for one instance of a block.", range);
}

/** The value of the name that a traversal starts with. */
export function valueOfName(run: Run, applying: boolean, place: Place, traversal: Traversal): Value {
  const { frame, self } = place;
  const reference = referenceOf(traversal);
  switch (reference.kind) {
    case "var":
    case "local":
      return valueIn(nodeNamed(run, frame, `${reference.kind}.${reference.name}`), frame);
    case "resource": {
      const node = nodeNamed(run, frame, reference.name);
      return self?.block && self.node === node ? self.block() : valueIn(node, frame);
    }
    case "module":
      return moduleValue(run, frame, reference.name, traversal);
    case "count":
    case "each":
      return elementValue(place, reference.name, traversal);
    case "self":
      return present(self, "self").value;
    case "path":
      return pathValue(reference.name, frame.tree, run.surroundings);
    case "terraform":
      return reference.name === "workspace"
        ? stringValue(run.surroundings.workspace)
        : withMarks(boolValue(applying), EPHEMERAL);
  }
}
