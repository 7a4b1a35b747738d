import type { Condition } from "../config/module.ts";
import type { Node } from "../config/node.ts";
import type { CheckResult, CheckStatus } from "../state/state.ts";
import { compareText } from "../values/text.ts";
import type { Verdict } from "./conditions.ts";

type Outcome = CheckResult["objects"][number];

export function conditionsOf(node: Node): readonly Condition[] {
  if (node.kind === "variable") return node.variable.validations;
  if (node.kind === "output") return node.output.preconditions;
  if (node.kind === "check") return node.check.assertions;
  if (node.kind !== "resource") return [];
  return [...node.resource.lifecycle.preconditions, ...node.resource.lifecycle.postconditions];
}

const kindOf = ({ kind }: Node): CheckResult["kind"] =>
  kind === "variable" ? "var" : kind === "output" || kind === "check" ? kind : "resource";

const WORST_FIRST: readonly CheckStatus[] = ["error", "fail", "unknown"];

const worst = (all: readonly { readonly status: CheckStatus }[]): CheckStatus =>
  WORST_FIRST.find((status) => all.some((one) => one.status === status)) ?? "pass";

/** The results of all conditions in a configuration, as plan and state record them. */
export class CheckLedger {
  readonly #nodes: readonly Node[];
  /** By node, for those that the run has come to. */
  readonly #outcomes = new Map<string, Map<string, Outcome>>();
  readonly #settled = new Set<string>();

  constructor(nodes: readonly Node[], earlier: readonly CheckResult[] = []) {
    this.#nodes = nodes.filter((node) => conditionsOf(node).length > 0);
    for (const { id, status, objects } of earlier) {
      if (objects.length > 0 || status === "pass") this.#outcomes.set(id, new Map(objects.map((one) => [one.id, one])));
    }
  }

  /** A block that turns out to have no instances passes. One that a run never comes to stays unknown. */
  reach(node: Node): void {
    if (!this.#outcomes.has(node.id)) this.#outcomes.set(node.id, new Map());
  }

  /** `verdicts` holds all that have been tested for the object so far. The others count as unknown. */
  record(node: Node, id: string, verdicts: readonly Verdict[]): void {
    this.reach(node);
    const untested = verdicts.length < conditionsOf(node).length ? [{ status: "unknown" } as const] : [];
    const messages = verdicts.flatMap(({ message }) => message ?? []);
    this.#outcomes.get(node.id)?.set(id, { id, status: worst([...verdicts, ...untested]), messages });
  }

  isReached(node: Node): boolean {
    return conditionsOf(node).length > 0 && this.#outcomes.has(node.id);
  }

  /** An object that a partial plan leaves out is unknown, so that its block does not pass on the strength of the rest. */
  leaveOut(node: Node, id: string): void {
    if (this.isReached(node) && !this.statusOf(node, id)) this.record(node, id, []);
  }

  /** Fails a check block whose data source could not be read, so that its assertions are not tested in this phase. */
  settle(node: Node, id: string, messages: readonly string[]): void {
    this.reach(node);
    this.#outcomes.get(node.id)?.set(id, { id, status: "fail", messages });
    this.#settled.add(id);
  }

  isSettled(id: string): boolean {
    return this.#settled.has(id);
  }

  statusOf(node: Node, id: string): CheckStatus | undefined {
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
