import { providerBlockId } from "../addresses/provider.ts";
import { selects } from "../addresses/selector.ts";
import { type Diagnostic, Failure } from "../diagnostics/diagnostic.ts";
import type { Change, Plan, Selection } from "../plan/plan.ts";
import type { Progress } from "../plan/progress.ts";
import type { Run } from "../scope/run.ts";
import type { State } from "../state/state.ts";
import { Book } from "./book.ts";
import { explainSelection, knownAddresses } from "./explanation.ts";
import { factsOf } from "./facts.ts";
import { Imports, importTargetMissing } from "./imports.ts";
import { applyMoves, movesFromDeclared } from "./moves.ts";
import {
  forgottenObjects,
  partialPlanNotice,
  skippedImports,
  uncoveredMoves,
  unmatchedAddress,
  unmatchedReplace,
} from "./notices.ts";
import { order } from "./order.ts";
import { outputChanges } from "./outputs.ts";
import type { Planning, PlanRequest } from "./planning.ts";
import { changingNodes, relevantAttributes } from "./relevant.ts";
import { choose } from "./selection.ts";
import { type Survey, survey } from "./survey.ts";
import { walk } from "./walk.ts";

/** The mistakes that show only once the declared instances are known. */
function inconsistencies({ scope, imports, choice, book }: Planning): Diagnostic[] {
  const problems = movesFromDeclared(scope.run.configuration, scope.expansions);
  for (const wanted of imports.unsettled()) {
    if (choice.has(wanted.to)) problems.push(importTargetMissing(wanted));
    else imports.settle(wanted.to, book.stored.get(wanted.to.id)?.current ? "already-managed" : "not-selected");
  }
  return problems;
}

/** Warns of each address that matched nothing, and gives them all. */
function unmatchedOf(
  planning: Planning,
  changes: readonly Change[],
  selection: Selection | undefined,
  found: Survey | undefined,
): string[] {
  const { request, scope } = planning;
  const replaced = changes.filter(({ action }) => action.includes("-then-"));
  const idle = request.replace.filter((one) => !replaced.some(({ address }) => selects(one, address, true)));
  const empty = [...request.targets, ...request.excludes].filter(
    ({ text }) => selection?.matched.get(text)?.length === 0,
  );
  const known = idle.length + empty.length > 0 ? knownAddresses(planning, found) : [];
  const flag = request.targets.length > 0 ? "-target" : "-exclude";
  for (const one of empty) scope.run.warn(unmatchedAddress(flag, one, known));
  for (const one of idle) scope.run.warn(unmatchedReplace(one, known));
  return [...empty, ...idle].map(({ text }) => text);
}

/** With errors, the plan holds only what was decided before them. It can be shown, and nothing else. */
export type Draft = { readonly plan: Omit<Plan, "basis">; readonly errors: readonly Diagnostic[] };

/** Decides everything that an apply will do. The engine adds the basis, and has the result checked. */
export async function makePlan(run: Run, state: State, request: PlanRequest, progress: Progress): Promise<Draft> {
  const { configuration, warn } = run;
  const { graph } = configuration;
  const { mode } = request;
  const facts = factsOf(configuration);
  const moves = applyMoves(configuration, state, warn);
  const choice = choose(request, configuration, facts, moves.instances);
  if (choice.isPartial) {
    warn(partialPlanNotice());
    const uncovered = uncoveredMoves(request, moves);
    if (uncovered.length > 0) throw new Failure(uncovered);
  }

  const [book, imports] = [new Book(moves, choice.has), new Imports()];
  const planning = await walk(run, progress, { request, facts, choice, book, imports });
  const { scope } = planning;
  const errors = scope.errors.length > 0 ? scope.errors : inconsistencies(planning);
  const found = errors.length === 0 && (choice.isPartial || mode !== "normal") ? await survey(planning) : undefined;

  const retests = ({ address }: Change): boolean => {
    const node = graph.resources.get(address.block.id);
    return node !== undefined && scope.checks.statusOf(node, address.id) === "unknown";
  };
  const { changes, operations, waivers } = order(
    { mode, facts, prior: book.prior, configuration, retests },
    book.changes(),
  );
  const selection = choice.isPartial && found ? explainSelection(planning, changes, found) : undefined;
  const outputs = await outputChanges(planning, state);
  const putting = changes.flatMap(({ action, address }) =>
    action === "no-op" ? [] : (graph.resources.get(address.block.id) ?? []),
  );

  const outcomes = imports.outcomes();
  const duplicates = imports.duplicates(({ to }) => {
    const node = graph.resources.get(to.block.id);
    return node ? providerBlockId(node.provider.ref) : "";
  });
  if (errors.length === 0) [...skippedImports(outcomes), ...duplicates, ...forgottenObjects(changes)].forEach(warn);
  const plan = {
    mode,
    prior: { ...state, instances: book.prior },
    expansions: scope.expansions,
    blocks: new Map(putting.map((node) => [node.id, facts.of(node)])),
    changes,
    // As in Terraform, a destroy does not report on what it is about to delete.
    drift: mode === "destroy" ? [] : book.drift(),
    outputs,
    operations,
    waivers,
    imports: outcomes,
    selection,
    replace: request.replace.map(({ text }) => text),
    unmatched: errors.length === 0 ? unmatchedOf(planning, changes, selection, found) : [],
    checks: scope.checks.results(),
    relevant: relevantAttributes(run, changingNodes(planning, changes, outputs)),
  };
  return { plan, errors };
}
