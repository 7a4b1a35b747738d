import type { ReferenceGraph } from "../../config/node.ts";
import { formatProviderRef, providerBlockId } from "../../language/addresses/provider.ts";
import { formatPath, type Path, valueAt } from "../../language/values/path.ts";
import { EPHEMERAL, SENSITIVE, SKIPPED, type Value } from "../../language/values/value.ts";
import type { SchemaLookup } from "../../providers/lifecycle/lookup.ts";
import { sensitivePaths, writeOnlyPaths } from "../../providers/rules/objects.ts";
import type { Plan } from "../plan/plan.ts";

export const isHidden = (value: Value, path: Path): boolean =>
  [...path.keys(), path.length].some((length) => (valueAt(value, path.slice(0, length))?.marks ?? 0) & SENSITIVE);

/** `prevent_destroy` holds, each provider has a configuration, the mode is kept to, and no secret is out of place. */
export function* safetyFaults(
  plan: Plan,
  { resources, providers }: ReferenceGraph,
  schemas: SchemaLookup,
): Generator<string> {
  for (const { address, action, deposed, provider, before, after } of plan.changes) {
    const { id, block } = address;
    if (plan.mode === "refresh-only" || (plan.mode === "destroy" && action !== "delete" && action !== "forget")) {
      yield `a ${plan.mode} plan would ${action} ${id}`;
    }
    if (
      action.includes("delete") &&
      deposed === undefined &&
      resources.get(block.id)?.resource.lifecycle.preventDestroy
    ) {
      yield `${id} would be destroyed in spite of prevent_destroy`;
    }
    if (block.mode === "data" && action === "delete") continue;
    const isImplicit = provider.alias === undefined && provider.module.length === 0;
    if (!isImplicit && !providers.has(providerBlockId(provider)))
      yield `${formatProviderRef(provider)} has no configuration`;
    const schema = schemas.resource(provider.source, block).block;
    for (const value of before === after ? [before] : [before, after]) {
      if (value.deepMarks & (EPHEMERAL | SKIPPED)) yield `${id} holds a value that no plan may keep`;
      for (const path of writeOnlyPaths(schema, value))
        yield `${id}${formatPath(path)} is write-only, but is in the plan`;
      for (const path of sensitivePaths(schema, value))
        if (!isHidden(value, path)) yield `${id}${formatPath(path)} has lost its mark`;
    }
  }
  for (const [name, value] of plan.basis.variables)
    if (value.deepMarks & EPHEMERAL) yield `the ephemeral var.${name} is in the plan`;
}
