import { formatKey } from "../../addresses/address.ts";
import { keyOfStep, patternOf } from "../../addresses/parse.ts";
import { formatPattern } from "../../addresses/pattern.ts";
import {
  conditionsOf,
  constantFlag,
  constantText,
  labelOf,
  listOf,
  localProviderOf,
  onlyBlock,
  referenceIn,
  unlabelled,
} from "../../config/blocks/arguments.ts";
import { readModuleCall } from "../../config/blocks/module-call.ts";
import type { Condition, ModuleCall } from "../../config/module.ts";
import { referenceOf } from "../../config/references.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { readBody } from "../../syntax/body.ts";
import { traversalsOf } from "../../syntax/references.ts";
import { asItems } from "../../syntax/static.ts";
import type { Attribute, SyntaxBlock, Traversal } from "../../syntax/tree.ts";
import { keywordOf, variablesOf } from "./arguments.ts";
import { OVERRIDE_BLOCKS, overridesIn } from "./read-mocks.ts";
import type { Expectation, RunBlock } from "./test-file.ts";

const SHAPE = {
  attributes: ["command", "providers", "expect_failures", "state_key", "parallel"],
  blocks: new Map([...unlabelled("plan_options", "variables", "module", "assert"), ...OVERRIDE_BLOCKS]),
};

function readPlanOptions(block: SyntaxBlock | undefined): RunBlock["planOptions"] {
  if (!block) return {};
  const { attributes } = readBody(block.body, { attributes: ["mode", "refresh", "replace", "target"] });
  const addresses = (name: string): string[] =>
    listOf(attributes.get(name)).map((item) => formatPattern(patternOf(referenceIn(item))));
  return {
    mode: keywordOf(attributes.get("mode"), ["normal", "refresh-only"]),
    refresh: constantFlag(attributes.get("refresh")),
    targets: addresses("target"),
    replace: addresses("replace"),
  };
}

function readModule(block: SyntaxBlock, name: string): ModuleCall {
  readBody(block.body, { required: ["source"], attributes: ["version"] });
  return readModuleCall({ ...block, labels: [name] });
}

function readProviders({ expression }: Attribute): RunBlock["providers"] {
  const items = asItems(expression);
  if (!items) throw failure("Invalid expression", "providers needs a map, written out in braces.", expression.range);
  return items.map(({ key, value }) => ({ inChild: localProviderOf(key), inParent: localProviderOf(value) }));
}

function readExpectation(traversal: Traversal): Expectation {
  const { root, steps, range: at } = traversal;
  const [first] = steps;
  if (["var", "output", "check"].includes(root) && first?.kind === "attribute") {
    return { name: `${root}.${first.name}`, instance: undefined, at };
  }
  const reference = referenceOf(traversal);
  if (reference.kind !== "resource") {
    const detail = "Only a variable, an output, a check block, a resource or a data source has conditions to fail.";
    throw failure("Invalid `expect_failures` reference", detail, at);
  }
  const key = keyOfStep(steps[reference.steps]);
  return { name: reference.name, instance: key === undefined ? undefined : reference.name + formatKey(key), at };
}

function requireSubject({ condition }: Condition): void {
  if (traversalsOf(condition).length > 0) return;
  throw failure("Invalid assert expression", "The condition refers to nothing, so it tests nothing.", condition.range);
}

export function readRun(block: SyntaxBlock, parallel: boolean): RunBlock {
  const name = labelOf(block, 0, "run block");
  const content = readBody(block.body, SHAPE);
  const { attributes } = content;
  const [module, providers] = [onlyBlock(content, "module"), attributes.get("providers")];
  const source = module && readBody(module.body, { attributes: ["source", "version"] }).attributes.get("source");
  const assertions = conditionsOf(content, "assert");
  assertions.forEach(requireSubject);
  return {
    name,
    at: block.header,
    command: keywordOf(attributes.get("command"), ["apply", "plan"]) ?? "apply",
    planOptions: readPlanOptions(onlyBlock(content, "plan_options")),
    variables: variablesOf(content),
    module: module && readModule(module, name),
    providers: providers && readProviders(providers),
    assertions,
    expected: listOf(attributes.get("expect_failures")).map((item) => readExpectation(referenceIn(item))),
    overrides: overridesIn(content.blocks),
    stateKey: constantText(attributes.get("state_key")) || (constantText(source)?.replace(/\/+$/, "") ?? ""),
    parallel: constantFlag(attributes.get("parallel")) ?? parallel,
  };
}
