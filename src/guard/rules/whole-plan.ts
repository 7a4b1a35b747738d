import { modulePathId } from "../../addresses/address.ts";
import { parseAddress } from "../../addresses/parse.ts";
import { parseConstraints, satisfies } from "../../addresses/version.ts";
import { type Evidence, noteUnread, type Rule } from "../finding.ts";
import { isRepeated, type Outline, resourceBlockOf } from "../outline.ts";
import { isManaged } from "../subject.ts";

/** `lifecycle { enabled }` leaves no trace in plan JSON, so only the files can show that a block is unconditional. */
function isUnconditional(id: string, outline: Outline | undefined): boolean {
  const { block } = parseAddress(id);
  const calls = block.module.map((name, depth) =>
    outline?.modules.get(modulePathId(block.module.slice(0, depth)))?.calls.get(name),
  );
  return [...calls, resourceBlockOf(outline, block)].every((found) => found && !isRepeated(found));
}

/** A full plan has an entry for each managed object and each declared resource, even if nothing happens to it. */
function unplanned({ subject, mode, configuration }: Evidence): string | undefined {
  if (mode === "refresh-only") return undefined;
  const planned = new Set(subject.changes.map(({ address }) => address.id));
  const stored = subject.prior.filter(isManaged).map(({ address }) => address.id);
  const declared = mode === "normal" ? subject.singletons : [];
  return (
    stored.find((id) => !planned.has(id)) ??
    declared.find((id) => !planned.has(id) && isUnconditional(id, configuration?.outline))
  );
}

export const completenessRules: Rule = (evidence, verdicts) => {
  const { errored, complete, contract } = evidence.subject;
  if (errored) {
    verdicts.found("errored-plan", "Planning failed, so this is only the part that came before the error.");
    verdicts.unchecked("partial-plan", "A plan that failed is incomplete whether or not it was targeted.");
  } else if (complete === false) {
    const cause = contract ? contract.selection.join(" ") : "-target, or with deferred changes";
    verdicts.found("partial-plan", `The plan was made with ${cause}, so it leaves things out.`);
  } else if (complete === undefined) {
    const missing = unplanned(evidence);
    if (missing)
      verdicts.found("partial-plan", `The plan has no entry for ${missing}, so it was made with -target or -exclude.`);
    else
      verdicts.unchecked("partial-plan", "This engine does not record targeting, and no object is visibly left out.");
  }
  if (errored === undefined)
    verdicts.unchecked("errored-plan", "This release does not record whether planning failed.");

  if (!contract)
    verdicts.unchecked("unmatched-address", "Only plumb records the -target and -replace flags of a plan.");
  for (const address of contract?.unmatched ?? []) {
    verdicts.found("unmatched-address", "This address was given as a flag, and matches nothing.", { address });
  }
};

const FAULTY_RELEASES: Readonly<Record<string, string>> = {
  "1.16.0": "can drop an import block and reorder a replacement",
};

export const versionRule: Rule = (evidence, verdicts) => {
  if (!evidence.configuration) return noteUnread(evidence, ["loose-version"], verdicts);
  const demands = [...evidence.configuration.outline.modules.values()].flatMap(({ versions }) => versions);
  // A configuration that plumb plans and that names no release has no loose constraint to tighten.
  if (demands.length === 0 && evidence.subject.contract) return;
  const constraints = demands.flatMap(({ constraint, at }) => parseConstraints(constraint, at));
  for (const [release, fault] of Object.entries(FAULTY_RELEASES)) {
    if (!satisfies(release, constraints)) continue;
    const what = demands.length > 0 ? "required_version admits" : "With no required_version, nothing keeps out";
    verdicts.found("loose-version", `${what} Terraform ${release}, which ${fault}. Add "!= ${release}".`, {
      at: demands[0]?.at,
    });
  }
};
