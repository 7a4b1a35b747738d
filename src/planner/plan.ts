import { providerBlockId } from "../addresses/provider.ts";
import { selects } from "../addresses/selector.ts";
import { Problems } from "../diagnostics/diagnostic.ts";
import type { Change, Plan, Selection } from "../plan/plan.ts";
import type { Progress } from "../plan/progress.ts";
import { nodeNamed } from "../scope/names.ts";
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
import { type Placed, relevantAttributes } from "./relevant.ts";
import { choose } from "./selection.ts";
import { type Survey, survey } from "./survey.ts";
import { walk } from "./walk.ts";

/** The mistakes that show only once the declared instances are known. */
function requireConsistent({ scope, imports, choice, book }: Planning): void {
  const problems = new Problems();
  movesFromDeclared(scope.run.configuration, scope.expansions).forEach(problems.add);
  for (const wanted of imports.unsettled()) {
    if (choice.has(wanted.to)) problems.add(importTargetMissing(wanted));
    else imports.settle(wanted.to, book.stored.get(wanted.to.id)?.current ? "already-managed" : "not-selected");
  }
  problems.throwIfFailed();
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
  for (const one of empty)
    scope.run.warn(unmatchedAddress(request.targets.length > 0 ? "-target" : "-exclude", one, known));
  for (const one of idle) scope.run.warn(unmatchedReplace(one, known));
  return [...empty, ...idle].map(({ text }) => text);
}

/** Decides everything that an apply will do. The engine adds the basis, and has the result checked. */
export async function makePlan(
  run: Run,
  state: State,
  request: PlanRequest,
  progress: Progress,
): Promise<Omit<Plan, "basis">> {
  const { configuration, warn } = run;
  const { graph } = configuration;
  const { mode } = request;
  const facts = factsOf(configuration);
  const moves = applyMoves(configuration, state, warn);
  const choice = choose(request, configuration, facts, moves.instances);
  if (choice.isPartial) {
    warn(partialPlanNotice());
    const problems = new Problems();
    uncoveredMoves(request, moves).forEach(problems.add);
    problems.throwIfFailed();
  }

  const [book, imports] = [new Book(moves, choice.has), new Imports()];
  const { planning, changing } = await walk(run, progress, { request, facts, choice, book, imports });
  const { scope } = planning;
  requireConsistent(planning);
  const found = choice.isPartial || mode !== "normal" ? await survey(planning) : undefined;

  const retests = ({ address }: Change): boolean => {
    const node = graph.resources.get(address.block.id);
    return node !== undefined && scope.checks.statusOf(node, address.id) === "unknown";
  };
  const { changes, operations, waivers } = order(
    { mode, facts, prior: book.prior, configuration, retests },
    book.changes(),
  );
  const selection = choice.isPartial && found ? explainSelection(planning, changes, found) : undefined;
  const outputs = outputChanges(planning, state);
  const changedOutputs = outputs
    .filter(({ action }) => action === "create" || action === "update")
    .map(({ name }): Placed => [nodeNamed(run, scope.root, `output.${name}`), scope.root]);
  const putting = changes.flatMap(({ action, address }) =>
    action === "no-op" ? [] : (graph.resources.get(address.block.id) ?? []),
  );

  const outcomes = imports.outcomes();
  const duplicates = imports.duplicates(({ to }) => {
    const node = graph.resources.get(to.block.id);
    return node ? providerBlockId(node.provider.ref) : "";
  });
  [...skippedImports(outcomes), ...duplicates, ...forgottenObjects(changes)].forEach(warn);
  return {
    mode,
    prior: { ...state, instances: book.prior },
    expansions: scope.expansions,
    blocks: new Map(putting.map((node) => [node.id, facts.of(node)])),
    changes,
    drift: book.drift(),
    outputs,
    operations,
    waivers,
    imports: outcomes,
    selection,
    replace: request.replace.map(({ text }) => text),
    unmatched: unmatchedOf(planning, changes, selection, found),
    checks: scope.checks.results(),
    relevant: mode === "destroy" ? [] : relevantAttributes(run, [...changing, ...changedOutputs]),
  };
}
