import type { Diagnostic } from "../../base/diagnostic.ts";
import { type Address, compareAddresses } from "../../language/addresses/address.ts";
import { matchesAddress, matchesBlock } from "../../language/addresses/match.ts";
import { parseSelector } from "../../language/addresses/selector.ts";
import type { State } from "../../state/state.ts";
import { changingNodes, relevantAttributes } from "../explain/relevant-attributes.ts";
import { type Change, criteriaOf, type Plan } from "../plan/plan.ts";
import type { Progress } from "../plan/progress.ts";
import { isPartial, type PlanRequest } from "../plan/request.ts";
import type { Run } from "../scope/run.ts";
import { blockDependenciesOf } from "./block-dependencies.ts";
import type { PlanContext } from "./context.ts";
import { Deferrals } from "./deferrals.ts";
import { deferredParts, holdBack } from "./deferred.ts";
import { warnOfDeprecatedInstances } from "./deprecated-values.ts";
import {
  forgottenObjects,
  partialPlanNotice,
  skippedImports,
  unconvertedMoves,
  unmatchedAddress,
  unmatchedReplace,
} from "./diagnostics.ts";
import { duplicateImports } from "./duplicate-imports.ts";
import { Imports, importTargetMissing, unplannedImport } from "./imports.ts";
import { applyMoves, movesFromDeclared } from "./moves.ts";
import { knownAddresses, selectionAndOmissions, withLosses } from "./omissions.ts";
import { order } from "./order.ts";
import { outputChanges } from "./outputs.ts";
import { PlanBuilder } from "./plan-builder.ts";
import { selectWithMoves } from "./selected-moves.ts";
import { withProviderAdvice } from "./unknown-values.ts";
import { inspectUnselected, type Unselected } from "./unselected.ts";
import { unmetDependencies, withMissingNamed } from "./users.ts";
import { startWalk } from "./walk.ts";

/** The mistakes that show only once the declared instances are known. */
function inconsistencies(planning: PlanContext): Diagnostic[] {
  const { scope, imports, filter, deferrals } = planning;
  for (const { address } of deferrals.instances.values())
    if (planning.builder.declared.has(address.id)) imports.settle(address, unplannedImport(planning, address));
  const problems = [...movesFromDeclared(scope.run.configuration, scope.expansions), ...unmetDependencies(planning)];
  for (const requested of imports.unsettled()) {
    const { to } = requested;
    const mayBeDeclared = deferrals.has(to) && !deferrals.instances.has(to.id);
    if (filter.has(to) && !mayBeDeclared) problems.push(importTargetMissing(requested));
    else imports.settle(to, unplannedImport(planning, to));
  }
  return problems;
}

/** Warns of each address that matched nothing, and gives them all. */
function unmatchedOf(
  planning: PlanContext,
  { changes, selection, omissions }: Pick<Plan, "changes" | "selection" | "omissions">,
  inspected: Unselected | undefined,
): string[] {
  const { request, scope } = planning;
  const replaced = [
    ...changes.filter(({ action }) => action.includes("-then-")),
    ...omissions.filter((one) => one.kind === "instance").filter(({ reason }) => reason === "deferred"),
  ];
  const unusedReplace = request.replace.filter(
    (one) => !replaced.some(({ address }) => matchesAddress(one.pattern, address, "none")),
  );
  // The instances that an address matches in a deferred block are not known yet.
  const waiting = omissions.filter((one) => one.kind === "block").filter(({ reason }) => reason === "deferred");
  const mayMatch = (text: string): boolean =>
    waiting.some(({ block }) => matchesBlock(parseSelector(text).pattern, block));
  const empty = criteriaOf(selection).filter(({ address, matched }) => matched.length === 0 && !mayMatch(address));
  const known = unusedReplace.length + empty.length > 0 ? knownAddresses(planning, inspected?.declared) : [];
  for (const { flag, address } of empty) scope.run.warn(unmatchedAddress(`-${flag}`, { text: address }, known));
  for (const one of unusedReplace) scope.run.warn(unmatchedReplace(one, known));
  return [...empty.map(({ address }) => address), ...unusedReplace.map(({ text }) => text)];
}

/** A data source that was read during the plan has no change, and is among the prior objects. */
function blocksWithInstances(changes: readonly Change[], prior: State["instances"]): Set<string> {
  const kept = changes.filter(({ action }) => action !== "delete" && action !== "forget");
  const read = [...prior.values()].filter(({ address }) => address.block.mode === "data");
  return new Set([...kept, ...read].map(({ address }) => address.block.id));
}

function unreadOf({ request, builder }: PlanContext): Plan["unread"] {
  if (request.refresh && !request.minimalRefresh) return undefined;
  return {
    refresh: request.refresh ? "minimal" : "none",
    addresses: [...builder.unread.values()].sort(compareAddresses),
  };
}

const WHOLE: Pick<Plan, "selection" | "omissions"> = { selection: { kind: "everything" }, omissions: [] };

const invoking = ({ id }: Address): typeof WHOLE => ({ selection: { kind: "action", address: id }, omissions: [] });

/** With errors, the plan holds only what was decided before them. It can be shown, and nothing else. */
export type PlanResult = { readonly plan: Omit<Plan, "basis">; readonly errors: readonly Diagnostic[] };

/** Decides everything that an apply will do. The engine adds the basis, and has the result checked. */
export async function makePlan(run: Run, state: State, request: PlanRequest, progress: Progress): Promise<PlanResult> {
  const { configuration, warn } = run;
  const { graph } = configuration;
  const { mode } = request;
  const blockDependencies = blockDependenciesOf(configuration);
  const pendingMoves = applyMoves(configuration, state, warn);
  if (isPartial(request)) warn(partialPlanNotice());
  const { filter, moves } = selectWithMoves(run, request, blockDependencies, state, pendingMoves);

  const [builder, imports, deferrals] = [new PlanBuilder(moves, filter.has), new Imports(), new Deferrals()];
  const { planning, ended } = startWalk(run, progress, {
    request,
    blockDependencies,
    filter,
    builder,
    imports,
    deferrals,
  });
  await ended;
  const { scope } = planning;
  const defers = deferrals.hasAny && scope.errors.length === 0;
  const inUse = defers ? holdBack(planning) : new Set<string>();
  const errors =
    scope.errors.length > 0
      ? withProviderAdvice(planning, await withMissingNamed(planning, scope.errors))
      : inconsistencies(planning);
  const inspected =
    errors.length === 0 && (filter.isPartial || defers || mode !== "normal")
      ? await inspectUnselected(planning)
      : undefined;

  const { invocations } = builder;
  const retests = ({ address }: Change): boolean => {
    const node = graph.resources.get(address.block.id);
    return node !== undefined && scope.checks.statusOf(node, address.id) === "unknown";
  };
  const { changes, operations, waivers } = order(
    { mode, blockDependencies, prior: builder.prior, configuration, retests, inUse, invocations },
    builder.changes(),
  );
  const deferred = defers ? await deferredParts(planning) : undefined;
  const { selection, omissions: unselected } = request.invoke
    ? invoking(request.invoke)
    : filter.isPartial && inspected
      ? await selectionAndOmissions(planning, changes, inspected, pendingMoves)
      : WHOLE;
  const omissions = await withLosses(planning, changes, [...unselected, ...(deferred?.omissions ?? [])]);
  errors.push(...unconvertedMoves(omissions));
  const outputs = await outputChanges(planning, state);
  const changing = new Set(changes.filter(({ action }) => action !== "no-op").map(({ address }) => address.block.id));
  const putting = [...changing].flatMap((id) => graph.resources.get(id) ?? []);

  const outcomes = imports.outcomes();
  const duplicates = duplicateImports(configuration, imports.settled(), builder.prior, changes);
  if (errors.length === 0) [...skippedImports(outcomes), ...duplicates, ...forgottenObjects(changes)].forEach(warn);
  if (mode === "normal") warnOfDeprecatedInstances(run, blocksWithInstances(changes, builder.prior));
  const plan = {
    mode,
    prior: { ...state, instances: builder.prior },
    expansions: scope.expansions,
    blocks: new Map(putting.map((node) => [node.id, blockDependencies.of(node)])),
    changes,
    // As in Terraform, a destroy does not report on what it is about to delete.
    drift: mode === "destroy" ? [] : builder.drift(),
    vanished: builder.vanished(),
    outputs,
    operations,
    waivers,
    ...(invocations.length > 0 && { invocations }),
    imports: outcomes,
    selection,
    omissions,
    deferrals: deferred?.causes,
    unread: unreadOf(planning),
    replace: request.replace.map(({ text }) => text),
    unmatched: errors.length === 0 ? unmatchedOf(planning, { changes, selection, omissions }, inspected) : [],
    checks: scope.checks.results(),
    relevant: relevantAttributes(run, changingNodes(scope, mode, changes, outputs)),
  };
  return { plan, errors };
}
