// Keeps the journal's account of a plan's invocations, so that the next run can tell of each that this one leaves undone.
//
//   before its resource is changed    an after_ action is "owed"
//   before the provider is called     any action is "started"
//   once it has succeeded             it is cleared, with what earlier runs left of the same
//
// An action that failed stays as "failed" only if its resource has changed, since no later plan would show it again.
import { randomUUID } from "node:crypto";
import { type Diagnostic, diagnosticsOf, hasCode, present } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import { isBefore } from "../../config/module.ts";
import type { Address } from "../../language/addresses/address.ts";
import type { UnfinishedAction } from "../../state/state.ts";
import type { Invocation, Plan } from "../plan/plan.ts";
import type { WorkingState } from "./working-state.ts";

const isUnanswered = (problem: Diagnostic): boolean =>
  hasCode(problem, "plugin-did-not-respond") ||
  hasCode(problem, "plugin-error") ||
  hasCode(problem, "create-is-in-doubt");

const runsAfter = ({ trigger }: Invocation): boolean => trigger !== undefined && !isBefore(trigger.event);

export class ActionLedger {
  readonly #objects: WorkingState;
  readonly #ids: ReadonlyMap<Invocation, string>;
  readonly #following: ReadonlyMap<string | undefined, readonly Invocation[]>;
  readonly #earlier: ReadonlyMap<string, readonly UnfinishedAction[]>;

  constructor({ invocations = [], prior }: Plan, objects: WorkingState) {
    this.#objects = objects;
    this.#ids = new Map(invocations.map((one) => [one, randomUUID()]));
    this.#following = groupBy(invocations.filter(runsAfter), ({ trigger }) => trigger?.resource.id);
    this.#earlier = groupBy(prior.notes.unfinishedActions ?? [], ({ action }) => action);
  }

  /** Changes an object. If that fails and leaves it as it was, or tainted, the next plan shows its actions again. */
  async owingActions<T>(address: Address, change: () => Promise<T>): Promise<T> {
    const owed = this.#following.get(address.id)?.map((one) => this.#entry(one, "owed"));
    if (!owed) return change();
    const before = this.#objects.find(address);
    await this.#objects.noteActions(owed, []);
    try {
      return await change();
    } catch (caught) {
      const after = this.#objects.find(address);
      const isTriedAgain = after?.tainted || after?.attributes === before?.attributes;
      // Without an answer the change may have been made after all.
      if (isTriedAgain && !diagnosticsOf(caught).some(isUnanswered)) {
        const ids = owed.map(({ id }) => id);
        await this.#objects.noteActions([], ids).catch(diagnosticsOf);
      }
      throw caught;
    }
  }

  started(invocation: Invocation): Promise<void> {
    return this.#objects.noteActions([this.#entry(invocation, "started")], []);
  }

  /** For an invocation that the provider refused or, with `owed`, was never asked for. */
  undone(invocation: Invocation, status: "failed" | "owed"): Promise<void> {
    const entry = this.#entry(invocation, status);
    return runsAfter(invocation) ? this.#objects.noteActions([entry], []) : this.#objects.noteActions([], [entry.id]);
  }

  succeeded(invocation: Invocation): Promise<void> {
    const { id, action, resource, event } = this.#entry(invocation, "started");
    const redone = (this.#earlier.get(action) ?? []).filter(
      (one) => !resource || (one.resource === resource && one.event === event),
    );
    return this.#objects.noteActions([], [id, ...redone.map((one) => one.id)]);
  }

  #entry(invocation: Invocation, status: UnfinishedAction["status"]): UnfinishedAction {
    const { address, trigger } = invocation;
    const [id, at] = [present(this.#ids.get(invocation), address.id), new Date().toISOString()];
    return { id, status, action: address.id, resource: trigger?.resource.id, event: trigger?.event, at };
  }
}
