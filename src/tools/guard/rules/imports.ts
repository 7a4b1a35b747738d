// Checks that every import that is due is in the plan. Plan JSON shows the imports that were planned, but not those that
// were dropped, so the import blocks are evaluated again and their targets are looked up:
//
//   the plan imports the target, or the state has it   passes
//   the plan creates it                                import-missing and import-creates
//   the plan imports it and then replaces it           import-creates
//   neither the plan nor the state has it              import-missing

import type { Range } from "../../../base/source.ts";
import type { ImportBlock } from "../../../config/module.ts";
import { importsOf } from "../../../config/outline.ts";
import type { StaticInstance, StaticScope } from "../../../config/static-scope.ts";
import { ANY_INSTANCE } from "../../../config/static-scope.ts";
import {
  type Address,
  addressOf,
  ancestorAt,
  blockOf,
  type Key,
  type ModuleInstance,
  type ModulePath,
  moduleInstance,
  modulePathId,
  rootInstance,
} from "../../../language/addresses/address.ts";
import { callsOf, traversalsOf } from "../../../language/syntax/references.ts";
import type { Expression } from "../../../language/syntax/tree.ts";
import { toDouble } from "../../../language/values/number.ts";
import { SENSITIVE, type Value } from "../../../language/values/value.ts";
import { noteUnread, type Rule, type RuleContext, type RuleReporter } from "../finding.ts";
import type { NormalizedChange, NormalizedPlan } from "../normalized-plan.ts";

/** The instances of a module that the plan knows of. */
function instancesOf(path: ModulePath, { changes, prior }: NormalizedPlan): ModuleInstance[] {
  if (path.length === 0) return [rootInstance];
  const ancestors = [...changes, ...prior].map(({ address }) => ancestorAt(address.module, path.length));
  const wanted = ancestors.filter((module) => modulePathId(module.path) === modulePathId(path));
  return [...new Map(wanted.map((module) => [module.id, module])).values()];
}

function keyOf(value: Value): Key | undefined {
  if (value.marks & SENSITIVE) return undefined;
  return value.kind === "string" ? value.value : value.kind === "number" ? toDouble(value.value) : undefined;
}

/** The address that one instance of an import block aims at. Undefined if a key is unknown or sensitive. */
function targetOf({ to }: ImportBlock, scope: StaticScope, { bindings }: StaticInstance): Address | undefined {
  const keys = to.keys.map((key) => (key ? keyOf(scope.value(key, bindings)) : null));
  if (!keys.every((key) => key !== undefined)) return undefined;
  const { address } = scope;
  const inner = moduleInstance([...address.path, ...to.block.module], [...address.keys, ...keys.slice(0, -1)]);
  return addressOf(blockOf(inner.path, "managed", to.block.type, to.block.name), inner, keys.at(-1) ?? null);
}

/** Whether an expression calls `nonsensitive`, itself or through locals and module inputs. */
function callsNonsensitive(expression: Expression, scope: StaticScope, seen = new Set<Expression>()): boolean {
  if (seen.has(expression)) return false;
  seen.add(expression);
  if (callsOf(expression).some(({ name }) => name === "nonsensitive")) return true;
  const { module, caller } = scope;
  return traversalsOf(expression).some(({ root, steps: [step] }) => {
    const name = step?.kind === "attribute" ? step.name : "";
    const local = root === "local" ? module.locals.get(name) : undefined;
    if (local) return callsNonsensitive(local.expression, scope, seen);
    const input = root === "var" ? caller?.call.inputs.get(name) : undefined;
    return caller !== undefined && input !== undefined && callsNonsensitive(input.expression, caller.scope, seen);
  });
}

function checkSecrecy(
  block: ImportBlock,
  address: string,
  value: Value,
  unmarks: boolean,
  reporter: RuleReporter,
): void {
  const { kind, expression } = block.by;
  const options = { address, at: expression.range };
  if (value.deepMarks & SENSITIVE) {
    const message = `The ${kind} of this import is sensitive. Engines store it in clear, and some crash on it.`;
    reporter.found("sensitive-identity", message, options);
  } else if (unmarks) {
    const message = `The ${kind} of this import goes through nonsensitive(). Make sure that it is no secret.`;
    reporter.found("sensitive-identity", message, { ...options, atMost: "warn" });
  } else if (!value.whollyKnown) {
    reporter.unchecked("sensitive-identity", `The plan does not tell where the ${kind} for ${address} comes from.`);
  }
}

/** The addresses that import blocks aim at, and where each is written. It checks their ids on the way. */
function declaredTargets({ configuration, plan }: RuleContext, reporter: RuleReporter): Map<string, Range> {
  const targets = new Map<string, Range>();
  if (!configuration) return targets;
  const { outline, scopeOf } = configuration;
  const inspect = (block: ImportBlock, scope: StaticScope): void => {
    const { forEach, by, to, at } = block;
    const unmarks = [by.expression, forEach].some((one) => one && callsNonsensitive(one, scope));
    const instances = scope.instances(forEach && { kind: "for_each", expression: forEach }, { takesLists: true });
    for (const instance of instances ?? [ANY_INSTANCE]) {
      const target = instances && targetOf(block, scope, instance);
      if (target) targets.set(target.id, at);
      else if (!plan.plumb) {
        const reason = `The plan does not tell which instances of ${to.block.id} are imported. Use -imports.`;
        for (const rule of ["import-missing", "import-creates"] as const) reporter.unchecked(rule, reason);
      }
      checkSecrecy(block, target?.id ?? to.block.id, scope.value(by.expression, instance.bindings), unmarks, reporter);
    }
  };
  for (const { path, module } of outline.modules.values()) {
    const imports = importsOf(module);
    if (imports.length === 0) continue;
    for (const scope of instancesOf(path, plan).flatMap((instance) => scopeOf(instance) ?? [])) {
      for (const block of imports) inspect(block, scope);
    }
  }
  return targets;
}

/**
 * The addresses that `-imports` lists. An entry expands to the instances that the plan knows, or stays as it is if
 * there are none.
 */
function listedTargets({ lists, plan }: RuleContext): string[] {
  const known = [
    ...plan.changes.flatMap(({ address, previous }) => (previous ? [address, previous] : address)),
    ...plan.prior.map(({ address }) => address),
  ];
  return lists.imports.flatMap(({ text, matches }) => {
    const found = known.filter(matches).map(({ id }) => id);
    return found.length > 0 ? found : text;
  });
}

export const importRules: Rule = (context, reporter) => {
  const { plan, mode, lists } = context;
  noteUnread(
    context,
    plan.plumb ? ["sensitive-identity"] : ["import-missing", "import-creates", "sensitive-identity"],
    reporter,
  );
  const declared = declaredTargets(context, reporter);
  if (mode === "refresh-only" && plan.complete === undefined && declared.size + lists.imports.length > 0) {
    reporter.unchecked(
      "import-missing",
      "The plan is taken to be refresh-only, but its targets may have matched nothing.",
    );
  }
  if (mode !== "normal") return;

  const current = plan.changes.filter(({ deposed }) => !deposed);
  const changeAt = new Map<string, NormalizedChange>(current.map((change) => [change.address.id, change]));
  const managed = new Set([
    ...plan.prior.filter(({ deposed }) => !deposed).map(({ address }) => address.id),
    ...current.flatMap(({ previous }) => previous?.id ?? []),
  ]);
  const targets = new Set([
    ...declared.keys(),
    ...listedTargets(context),
    ...(plan.plumb?.imports.map(({ to }) => to.id) ?? []),
    ...current.filter(({ importing }) => importing).map(({ address }) => address.id),
  ]);
  const deferred = new Set(plan.plumb?.imports.flatMap(({ to, outcome }) => (outcome === "deferred" ? to.id : [])));
  for (const address of targets) {
    const change = changeAt.get(address);
    const options = { address, at: declared.get(address) };
    if (change?.importing && change.actions.includes("create")) {
      const loss = change.actions.includes("delete") ? "destroys" : "forgets";
      const message = `The object is imported and then replaced, which ${loss} it. Make the configuration match it.`;
      reporter.found("import-creates", message, options);
    } else if (change?.actions.join() === "create") {
      reporter.found("import-missing", "The plan does not import this object.", options);
      reporter.found("import-creates", "The plan creates an object that exists and was to be imported.", options);
    } else if (!change && !managed.has(address)) {
      if (plan.errored) reporter.unchecked("import-missing", `The plan failed before it reached ${address}.`);
      else if (deferred.has(address) || deferred.has(address.replace(/\[("(\\.|[^"\\])*"|\d+)\]/g, "")))
        reporter.unchecked("import-missing", `The import of ${address} waits for a later round.`);
      else reporter.found("import-missing", "This address is neither in the plan nor in the state.", options);
    }
  }
};
