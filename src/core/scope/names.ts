import { Failure, failure, present } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import { pathValue } from "../../config/early.ts";
import { aggregate } from "../../config/expansion.ts";
import { hasInstanceKeys } from "../../config/module.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import { outputNamed, referenceOf } from "../../config/references.ts";
import type { Traversal } from "../../language/syntax/tree.ts";
import { tryConvert } from "../../language/values/convert.ts";
import { compareText } from "../../language/values/text.ts";
import { dynamicType, listType, mapType, objectType, withoutOptional } from "../../language/values/type.ts";
import {
  boolValue,
  EPHEMERAL,
  objectOfFields,
  stringValue,
  unknownValue,
  type Value,
  withMarks,
} from "../../language/values/value.ts";
import type { ExpressionPlace, ModuleFrame } from "./frame.ts";
import { namedAttribute } from "./named-attribute.ts";
import type { Run } from "./run.ts";

export const nodeNamed = ({ configuration }: Run, { tree }: Pick<ModuleFrame, "tree">, name: string): GraphNode =>
  present(configuration.graph.named.get(tree)?.get(name), name);

/** Evaluation never waits. If a value is not there, the reference graph lacks an edge, which is our bug. */
const valueIn = (node: GraphNode, frame: ModuleFrame): Value => present(frame.values.get(node), node.id);

/** The value of `module.NAME`, with only the given outputs. */
export function callValue(frame: ModuleFrame, name: string, outputs: readonly NodeOf<"output">[]): Value {
  const { expansion, frames } = present(frame.calls.get(name), `the instances of module.${name}`);
  const inOrder = outputs.toSorted((a, b) => compareText(a.output.name, b.output.name));
  const objectOf = (child: ModuleFrame): Value => {
    const fields = new Map<string, Value>();
    for (const node of inOrder) fields.set(node.output.name, valueIn(node, child));
    return objectOfFields(fields);
  };
  const [placeholder] = expansion.known ? [] : frames;
  if (placeholder && expansion.kind !== "enabled") {
    return unknownValue((expansion.kind === "count" ? listType : mapType)(objectOf(placeholder).type));
  }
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

function moduleValue(run: Run, frame: ModuleFrame, name: string, traversal: Traversal): Value {
  const whole = nodeNamed(run, frame, `module.${name}`);
  if (whole.kind !== "module") throw new Error(`${whole.id} is not a module call`);
  const { repetition } = whole.call;
  const named = outputNamed(traversal, hasInstanceKeys(repetition));
  const output = run.configuration.graph.named.get(whole.child)?.get(`output.${named}`);
  if (named === undefined || output?.kind !== "output") return valueIn(whole, frame);
  return getOrCreate(frame.values, output, () => callValue(frame, name, [output]));
}

function elementValue({ element }: ExpressionPlace, name: string, { range }: Traversal): Value {
  if (element) return name === "value" ? element.value : element.name;
  throw failure("invalid-reference", "This has a meaning only for one instance of a block.", range);
}

/** The value of the name that a traversal starts with. */
export function valueOfName(run: Run, applying: boolean, place: ExpressionPlace, traversal: Traversal): Value {
  const { frame, self } = place;
  const deferredErrors = run.configuration.graph.dynamicReferences.get(traversal);
  if (deferredErrors?.length) throw new Failure(deferredErrors);
  const reference = referenceOf(traversal);
  switch (reference.kind) {
    case "var":
    case "local":
      return valueIn(nodeNamed(run, frame, `${reference.kind}.${reference.name}`), frame);
    case "resource": {
      const node = nodeNamed(run, frame, reference.name);
      if (deferredErrors && node.kind === "resource") namedAttribute(run, node, traversal);
      return self?.block && self.node === node ? self.block() : valueIn(node, frame);
    }
    case "module":
      return moduleValue(run, frame, reference.name, traversal);
    case "count":
    case "each":
      return elementValue(place, reference.name, traversal);
    case "self":
      if (self?.node?.kind === "resource") namedAttribute(run, self.node, traversal);
      return present(self, "self").value;
    case "path":
      return pathValue(reference.name, frame.tree, run.workspaceContext);
    case "terraform":
      return reference.name === "workspace"
        ? stringValue(run.workspaceContext.workspace)
        : withMarks(boolValue(applying), EPHEMERAL);
  }
}
