import type { NodeOf } from "../../config/node.ts";
import type { Planned } from "../../engine/planning.ts";
import { groupBy, remember } from "../../graph/maps.ts";
import { differences, revertedEdits } from "../../plan/differences.ts";
import type { Change, Reason } from "../../plan/plan.ts";
import { type Path, stepKey } from "../../values/path.ts";
import { nearestResources } from "../graph/pictures.ts";
import { someOf } from "../prose.ts";
import { deleteReason } from "../resource-change.ts";

const REASONS: Readonly<Partial<Record<Reason, string>>> = {
  replace_because_tainted: "It is tainted, by a create that failed or by hand.",
  replace_by_request: "-replace names it.",
  replace_by_triggers: "Something in its replace_triggered_by changes.",
  read_because_config_unknown: "Its arguments are not known until apply.",
  read_because_dependency_pending: "It depends on something that has changes pending.",
  read_because_check_nested: "A check block reads it again at the end of the apply.",
};

/** Only the attributes of the schema: a deeper key may be a secret. */
const attributesIn = (paths: readonly Path[]): string =>
  someOf([...new Set(paths.flatMap(([first]) => (first ? String(stepKey(first)) : [])))], 8);

function cause(change: Change, outside: Change | undefined, { plan }: Planned): string | undefined {
  const { action, reason, deposed, before, after, replacePaths = [] } = change;
  const stated = reason && REASONS[reason];
  if (stated) return stated;
  if (deposed) return "It is left over from a replacement that failed part of the way.";
  switch (action) {
    case "no-op":
    case "read":
      return undefined;
    case "create":
      return outside?.action === "delete"
        ? "It was deleted outside of plumb, and the configuration still has it."
        : "The configuration has it, and the state does not.";
    case "forget":
      return "The configuration lets it go with destroy = false. The real object stays.";
    case "delete":
      return plan.mode === "destroy"
        ? "This plan destroys all that it covers."
        : `It goes because ${deleteReason(change) ?? "the configuration no longer has it"}.`;
    case "update": {
      const names = attributesIn(differences(before, after).map(({ path }) => path));
      return names ? `These attributes change: ${names}.` : "Only a mark of sensitivity, or an empty value, changes.";
    }
    default:
      return `The provider cannot change this in place: ${attributesIn(replacePaths) || "the object"}.`;
  }
}

/** Gives a function that tells, in sentences, why a change is in the plan. */
export function explainer(planned: Planned): (change: Change) => string[] {
  const { plan, configuration } = planned;
  const drift = new Map(plan.drift.map((one) => [one.address.id, one]));
  const imports = new Map(plan.imports.map(({ to, place }) => [to.id, place]));
  const changing = groupBy(
    plan.changes.filter(({ action }) => action !== "no-op"),
    ({ address }) => address.block.id,
  );
  const matchedBy = new Map(
    [...(plan.selection?.matched ?? [])].flatMap(([typed, ids]) => ids.map((id) => [id, typed] as const)),
  );
  const sources = new Map<NodeOf<"resource">, string>();

  function changingSources({ address, action }: Change): string {
    const node = configuration.graph.resources.get(address.block.id);
    if (!node || action === "no-op" || action === "delete" || action === "forget") return "";
    return remember(sources, node, () => {
      const ids = nearestResources(node).map(({ block }) => block.id);
      return someOf(
        ids.filter((id) => changing.has(id)),
        5,
      );
    });
  }

  function selected({ address }: Change): string | undefined {
    if (!plan.selection?.targets.length) return undefined;
    const typed = matchedBy.get(address.id);
    if (typed) return `-target=${typed} selects it.`;
    const links = plan.selection.pulledIn.get(address.block.id) ?? [];
    const chain = links.map(({ from, uses, place }) => `${from} uses ${uses}${place ? ` (${place})` : ""}`);
    return chain.length > 0 ? `No target names it. It is included because ${chain.join(", and ")}.` : undefined;
  }

  return (change) => {
    const { address, action, deposed, movedFrom, importing, lateBecauseOf } = change;
    const outside = deposed ? undefined : drift.get(address.id);
    const reverted = outside && attributesIn(revertedEdits(outside, change).map(({ path }) => path));
    const changingToo = changingSources(change);
    return [
      importing && `The import block at ${imports.get(address.id)} brings it into the state.`,
      movedFrom && `The state has it as ${movedFrom.id}.`,
      cause(change, outside, planned),
      reverted && `This undoes a change that was made outside of plumb: ${reverted}.`,
      changingToo && `Its block depends on others that have changes: ${changingToo}.`,
      action === "create-then-delete" &&
        `The new object comes first, by the create_before_destroy of ${lateBecauseOf ?? "its own block"}.`,
      selected(change),
    ].filter((sentence): sentence is string => Boolean(sentence));
  };
}
