import { failure } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import { anyConstraint, type Constraint, conform, readConstraint } from "../../language/type-constraint.ts";
import { readBody } from "../../syntax/body.ts";
import { traversalsOf } from "../../syntax/references.ts";
import type { Attribute, SyntaxBlock } from "../../syntax/tree.ts";
import { ConversionError } from "../../values/convert.ts";
import { isPrimitive } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { Condition, Variable } from "../module.ts";
import { conditionsOf, constantFlag, constantText, labelOf, unlabelled } from "./arguments.ts";

const SHAPE = {
  attributes: ["type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated", "const"],
  blocks: new Map(unlabelled("validation")),
};

const RESERVED = new Set(["source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals"]);

function defaultOf({ expression }: Attribute, constraint: Constraint, nullable: boolean): Value {
  const invalid = (why: string): Error => failure("Invalid default value for variable", why, expression.range);
  try {
    const value = conform(evaluate(expression, {}), constraint);
    if (value.kind === "null" && !nullable) throw invalid("The default cannot be null, since nullable is false.");
    return value;
  } catch (caught) {
    if (!(caught instanceof ConversionError)) throw caught;
    throw invalid(`The default does not fit the variable's type: ${caught.message}.`);
  }
}

function requireOwnName({ condition }: Condition, name: string): void {
  const namesIt = traversalsOf(condition).some(({ root, steps: [first] }) => {
    return (
      root === "var" && (first?.kind === "attribute" ? first.name : first?.kind === "string" && first.key) === name
    );
  });
  if (namesIt) return;
  throw failure(
    "Invalid variable validation condition",
    `The condition has to refer to var.${name}, or it says nothing about the value given.`,
    condition.range,
  );
}

export function readVariable(block: SyntaxBlock): Variable {
  const name = labelOf(block, 0, "variable");
  if (RESERVED.has(name)) {
    throw failure("Invalid variable name", `"${name}" has its own meaning in a module block.`, block.labelRanges[0]);
  }
  const content = readBody(block.body, SHAPE);
  const { attributes } = content;
  const [type, given] = [attributes.get("type"), attributes.get("default")];
  const constraint = type ? readConstraint(type.expression) : anyConstraint;
  const nullable = constantFlag(attributes.get("nullable")) ?? true;
  const validations = conditionsOf(content, "validation");
  for (const validation of validations) requireOwnName(validation, name);
  return {
    name,
    at: block.header,
    constraint,
    takesLiteralText: !type || isPrimitive(constraint.type),
    default: given && defaultOf(given, constraint, nullable),
    description: constantText(attributes.get("description")),
    deprecated: constantText(attributes.get("deprecated")),
    sensitive: constantFlag(attributes.get("sensitive")) ?? false,
    ephemeral: constantFlag(attributes.get("ephemeral")) ?? false,
    nullable,
    validations,
  };
}
