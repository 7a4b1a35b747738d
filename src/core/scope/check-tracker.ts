import type { Condition } from "../../config/module.ts";
import type { GraphNode } from "../../config/node.ts";
import { compareText } from "../../language/values/text.ts";
import type { CheckResult, CheckStatus } from "../../state/state.ts";
import type { ConditionVerdict } from "./conditions.ts";

type ObjectResult = CheckResult["objects"][number];

export function conditionsOf(node: GraphNode): readonly Condition[] {
  if (node.kind === "variable") return node.variable.validations;
  if (node.kind === "output") return node.output.preconditions;
  if (node.kind === "check") return node.check.assertions;
  if (node.kind !== "resource") return [];
  return [...node.resource.lifecycle.preconditions, ...node.resource.lifecycle.postconditions];
}

const kindOf = ({ kind }: GraphNode): CheckResult["kind"] =>
  kind === "variable" ? "var" : kind === "output" || kind === "check" ? kind : "resource";

const WORST_FIRST: readonly CheckStatus[] = ["error", "fail", "unknown"];

const worst = (all: readonly { readonly status: CheckStatus }[]): CheckStatus =>
  WORST_FIRST.find((status) => all.some((one) => one.status === status)) ?? "pass";

/** The results of all conditions in a configuration, as plan and state record them. */
export class CheckTracker {
  readonly #nodes: readonly GraphNode[];
  /** The results by node id, then by object id. A node that the run has not reached has no entry. */
  readonly #outcomes = new Map<string, Map<string, ObjectResult>>();
  readonly #readFailures = new Set<string>();

  constructor(nodes: readonly GraphNode[], earlier: readonly CheckResult[] = []) {
    this.#nodes = nodes.filter((node) => conditionsOf(node).length > 0);
    for (const { id, status, objects } of earlier) {
      if (objects.length > 0 || status === "pass") this.#outcomes.set(id, new Map(objects.map((one) => [one.id, one])));
    }
  }

  /** Notes that the run reached a block, which then passes if it has no instances. An unreached block stays unknown. */
  markReached(node: GraphNode): void {
    if (!this.#outcomes.has(node.id)) this.#outcomes.set(node.id, new Map());
  }

  /** `verdicts` holds all that have been tested for the object so far. The others count as unknown. */
  record(node: GraphNode, id: string, verdicts: readonly ConditionVerdict[]): void {
    this.markReached(node);
    const untested = verdicts.length < conditionsOf(node).length ? [{ status: "unknown" } as const] : [];
    const messages = verdicts.flatMap(({ message }) => message ?? []);
    const shown = verdicts.flatMap(({ message, isSecret }) => (isSecret ? [] : (message ?? [])));
    const status = worst([...verdicts, ...untested]);
    this.#outcomes.get(node.id)?.set(id, { id, status, messages, ...(shown.length < messages.length && { shown }) });
  }

  isReached(node: GraphNode): boolean {
    return this.#outcomes.has(node.id) && conditionsOf(node).length > 0;
  }

  /** An object that a partial plan leaves out is unknown, so that its block does not pass on the strength of the rest. */
  recordOmitted(node: GraphNode, id: string): void {
    if (this.isReached(node) && !this.statusOf(node, id)) this.record(node, id, []);
  }

  /** Fails a check block whose data source could not be read, so that its assertions are not tested in this phase. */
  recordReadFailure(node: GraphNode, id: string, message: string, shown: string): void {
    this.markReached(node);
    this.#outcomes
      .get(node.id)
      ?.set(id, { id, status: "fail", messages: [message], ...(shown !== message && { shown: [shown] }) });
    this.#readFailures.add(id);
  }

  hasReadFailure(id: string): boolean {
    return this.#readFailures.has(id);
  }

  statusOf(node: GraphNode, id: string): CheckStatus | undefined {
    return this.#outcomes.get(node.id)?.get(id)?.status;
  }

  results(): CheckResult[] {
    const byId = (a: { readonly id: string }, b: { readonly id: string }): number => compareText(a.id, b.id);
    return this.#nodes.toSorted(byId).map((node) => {
      const outcomes = this.#outcomes.get(node.id);
      const objects = [...(outcomes?.values() ?? [])].sort(byId);
      return { kind: kindOf(node), id: node.id, status: outcomes ? worst(objects) : "unknown", objects };
    });
  }
}
