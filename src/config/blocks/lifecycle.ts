import { failure } from "../../base/diagnostic.ts";
import type { Mode } from "../../language/addresses/address.ts";
import { readBody, readPartOfBody } from "../../language/syntax/body.ts";
import { traversalsOf } from "../../language/syntax/references.ts";
import { asKeyword, asNative } from "../../language/syntax/static.ts";
import type { Attribute, Body, Expression, TraversalStep } from "../../language/syntax/tree.ts";
import type { PathStep } from "../../language/values/path.ts";
import { normalizeText } from "../../language/values/text.ts";
import type { Lifecycle } from "../module.ts";
import { readActionTrigger } from "./action-trigger.ts";
import {
  blocksOf,
  conditionsOf,
  constantFlag,
  listOf,
  referenceIn,
  unlabelled,
  unquoted,
  type Warn,
} from "./arguments.ts";

const MANAGED_ONLY = ["create_before_destroy", "prevent_destroy", "destroy", "ignore_changes", "replace_triggered_by"];

const SHAPE = {
  attributes: [...MANAGED_ONLY, "enabled"],
  blocks: new Map(unlabelled("precondition", "postcondition", "action_trigger")),
};

export function pathStepOf(step: TraversalStep): PathStep {
  if (step.kind === "attribute") return { attribute: step.name };
  return { key: step.kind === "string" ? normalizeText(step.key) : Number(step.text) };
}

function ignoredOf(body: Body, warn: Warn): Lifecycle["ignoreChanges"] {
  if (body.kind === "merged") {
    // As in Terraform, an override can neither take back `all` nor empty the list.
    const [base, override] = [ignoredOf(body.base, warn), ignoredOf(body.override, warn)];
    return base === "all" || override.length === 0 ? base : override;
  }
  const attribute = readPartOfBody(body, { attributes: ["ignore_changes"] }).attributes.get("ignore_changes");
  if (attribute && asKeyword(attribute.expression) === "all") return "all";
  return listOf(attribute).map((item) => {
    if ((item.kind === "string" || item.kind === "json-string") && item.value === "*") {
      throw failure("invalid-ignore-changes-wildcard", "To ignore everything, write ignore_changes = all.", item.range);
    }
    const { root, steps } = referenceIn(unquoted(item, warn));
    return { path: [{ attribute: root }, ...steps.map(pathStepOf)], at: item.range };
  });
}

function triggerOf(written: Expression): Expression {
  const trigger = asNative(written);
  for (const { root, steps, range } of traversalsOf(trigger)) {
    if (root !== "each" || (steps[0]?.kind === "attribute" && steps[0].name === "key")) continue;
    const detail = "A key here can use only count.index and each.key.";
    throw failure("invalid-each-reference-in-replace-triggered-by-expression", detail, range);
  }
  return trigger;
}

export function readLifecycle(
  body: Body,
  mode: Mode,
  warn: Warn,
): { readonly lifecycle: Lifecycle; readonly enabled: Attribute | undefined } {
  const content = readBody(body, SHAPE);
  const { attributes } = content;
  const triggers = blocksOf(content, "action_trigger");
  if (triggers[0] && mode !== "managed") {
    throw failure(
      {
        code: `invalid-${mode}-resource-lifecycle-nested-block`,
        summary: `Invalid ${mode} resource lifecycle nested block`,
      },
      "Only a resource block can trigger actions.",
      triggers[0].header,
    );
  }
  const misplaced = MANAGED_ONLY.map((name) => attributes.get(name)).find((found) => found && mode !== "managed");
  if (misplaced) {
    throw failure(
      { code: `invalid-${mode}-resource-lifecycle-argument`, summary: `Invalid ${mode} resource lifecycle argument` },
      `"${misplaced.name}" applies only to resource blocks.`,
      misplaced.nameRange,
    );
  }
  const lifecycle = {
    createBeforeDestroy: constantFlag(attributes.get("create_before_destroy")) ?? false,
    preventDestroy: constantFlag(attributes.get("prevent_destroy")) ?? false,
    skipDestroy: constantFlag(attributes.get("destroy")) === false,
    ignoreChanges: ignoredOf(body, warn),
    replaceTriggeredBy: listOf(attributes.get("replace_triggered_by")).map(triggerOf),
    preconditions: conditionsOf(content, "precondition"),
    postconditions: conditionsOf(content, "postcondition"),
    actionTriggers: triggers.map(readActionTrigger),
  };
  return { lifecycle, enabled: attributes.get("enabled") };
}
