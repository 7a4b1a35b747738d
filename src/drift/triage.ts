import type { Address } from "../addresses/address.ts";
import type { NodeOf } from "../config/node.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Planned } from "../engine/workspace.ts";
import { differences, isSame, valueUnder } from "../plan/differences.ts";
import type { Change } from "../plan/plan.ts";
import { type Path, stepKey } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import { type Setting, settingAt } from "./setting.ts";
import { type Vanishing, vanishings, type Whereabouts, whereaboutsOf } from "./whereabouts.ts";

export type AttributeDrift = {
  readonly path: Path;
  /** Undefined when the resource's block is gone. */
  readonly setting: Setting | undefined;
  /** Undefined where the configuration sets nothing, or where `ignore_changes` hides what its expression gives. */
  readonly configured: Value | undefined;
  readonly recorded: Value | undefined;
  readonly real: Value | undefined;
  /** What the next apply does to the real value. */
  readonly next: "reverts" | "changes" | "leaves" | "ignores" | "destroys";
};

export type ObjectDrift = {
  readonly address: Address;
  readonly node: NodeOf<"resource"> | undefined;
  readonly at: Range | undefined;
} & (
  | { readonly kind: "changed"; readonly real: Value; readonly attributes: readonly AttributeDrift[] }
  | { readonly kind: "missing"; readonly recreated: boolean; readonly whereabouts: Whereabouts }
);

export type DriftReport = { readonly objects: readonly ObjectDrift[]; readonly vanishings: readonly Vanishing[] };

function isIgnored(node: NodeOf<"resource"> | undefined, path: Path): boolean {
  const ignored = node?.resource.lifecycle.ignoreChanges ?? [];
  const covers = (prefix: Path): boolean =>
    prefix.length <= path.length && prefix.every((step, at) => stepKey(step) === stepKey(path[at] ?? step));
  return ignored === "all" || ignored.some((one) => covers(one.path));
}

function attributesOf(
  drift: Change,
  change: Change | undefined,
  node: NodeOf<"resource"> | undefined,
  planned: Planned,
) {
  const schema = planned.schemas.resource(drift.provider.source, drift.address.block).block;
  const target = !change || change.action === "forget" ? drift.after : change.after;
  return differences(drift.before, drift.after).map(({ path, before: recorded, after: real }): AttributeDrift => {
    const setting = node && settingAt(node.resource.body, schema, path);
    const wanted = valueUnder(target, path);
    const ignored = isIgnored(node, path);
    const computed = setting?.kind === "expression" || setting?.kind === "blocks";
    const fate = (): AttributeDrift["next"] => {
      if (change?.action === "delete") return "destroys";
      if (isSame(wanted, real)) return ignored ? "ignores" : "leaves";
      return isSame(wanted, recorded) ? "reverts" : "changes";
    };
    // The plan's value is marked and typed as the others are, so it is preferred to the literal.
    const isSet = computed || setting?.kind === "literal";
    const literal = setting?.kind === "literal" && !real?.deepMarks && !recorded?.deepMarks ? setting.value : undefined;
    const configured = ignored || change?.action === "delete" ? literal : isSet ? wanted : undefined;
    return { path, setting, configured, recorded, real, next: fate() };
  });
}

/** Sorts what the refresh of a normal plan found. */
export function triage(planned: Planned, env: Readonly<Record<string, string | undefined>>): DriftReport {
  const { plan, configuration } = planned;
  const changes = new Map(plan.changes.filter(({ deposed }) => !deposed).map((change) => [change.address.id, change]));
  const drifted = plan.drift.filter(({ address, deposed }) => address.block.mode === "managed" && !deposed);
  const objects = drifted.flatMap((drift): ObjectDrift[] => {
    const { address } = drift;
    const node = configuration.graph.resources.get(address.block.id);
    const change = changes.get(address.id);
    const common = { address, node, at: node?.resource.at };
    if (drift.action === "delete") {
      const whereabouts = whereaboutsOf(drift, planned, env);
      return [{ ...common, kind: "missing", recreated: change?.action === "create", whereabouts }];
    }
    const attributes = attributesOf(drift, change, node, planned);
    return attributes.length > 0 ? [{ ...common, kind: "changed", real: drift.after, attributes }] : [];
  });
  return { objects, vanishings: vanishings(plan) };
}
