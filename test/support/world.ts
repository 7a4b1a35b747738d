import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { diagnosticsOf } from "../../src/base/diagnostic.ts";
import { Engine } from "../../src/core/engine/engine.ts";
import { decodePlan, encodePlan } from "../../src/core/plan/file.ts";
import { isComplete } from "../../src/core/plan/plan.ts";
import { identical } from "../../src/language/values/equality.ts";
import { StateOperations } from "../../src/workspace/state-operations.ts";
import { Cloud, textAt } from "./cloud.ts";

/** One line for each change that does something, such as "update fake_thing.vm". */
export const actionsOf = ({ changes }) =>
  changes.flatMap(({ action, address, deposed }) =>
    action === "no-op" ? [] : `${action} ${address.id}${deposed ? " (deposed)" : ""}`,
  );

/** The operations of a plan that a provider must carry out, each beside its index and the call that it means. */
export function plannedCalls({ operations, changes, invocations = [] }) {
  return operations.flatMap((operation, index) => {
    const { kind } = operation;
    if (kind === "invoke") {
      const call = `invoke ${textAt(invocations[operation.invocation].config, "name")}`;
      return { index, operation, change: undefined, call, id: undefined };
    }
    const change = changes[operation.change];
    if (change?.address.block.type !== "fake_thing" || !["create", "update", "delete"].includes(kind)) return [];
    const call = `${kind} ${textAt(kind === "delete" ? change.before : change.after, "name")}`;
    return { index, operation, change, call, id: kind === "create" ? undefined : textAt(change.before, "id") };
  });
}

/** No call was made that the plan lacks, none twice, and none is missing unless the outcome accounts for it. */
function assertCallsWerePlanned(plan, outcome, log) {
  const statuses = new Map(
    plan.operations.filter((one) => !("group" in one)).map((one, at) => [one, outcome.operations[at].status]),
  );
  const unclaimed = new Set(log);
  for (const { operation, change, call, id } of plannedCalls(plan)) {
    const fits = (entry) => (id ? entry.id === id && entry.kind === operation.kind : entry.call === call);
    const entry = [...unclaimed].find(fits);
    const status = statuses.get(operation);
    unclaimed.delete(entry);
    const changesOnlyMarks = operation.kind === "update" && identical(change.before, change.after);
    if (status === "done") assert.ok(entry || changesOnlyMarks, `${call} was planned and never made`);
    if (status === "blocked" || status === "empty") assert.ok(!entry, `${call} was made, but is ${status}`);
    if (status === "blocked" || status === "failed") assert.ok(outcome.errors.length > 0, `${call} failed in silence`);
  }
  assert.deepEqual(
    Array.from(unclaimed, ({ call }) => call),
    [],
    "these calls were not in the plan",
  );
}

/** To the plan file, a field that is undefined is one that is not there. Types are interned, and stay as they are. */
function withoutAbsent(data) {
  if (Array.isArray(data)) return data.map(withoutAbsent);
  if (data instanceof Map) return Array.from(data, withoutAbsent);
  if (data instanceof Uint8Array) return [...data];
  if (typeof data !== "object" || data === null || data instanceof Set || "hasDynamic" in data) return data;
  return Object.fromEntries(
    Object.entries(data)
      .filter(([, field]) => field !== undefined)
      .map(withoutAbsent),
  );
}

/** A directory, a fake cloud, and the engine between them. */
export class World {
  cloud = new Cloud();
  warnings = [];
  events = [];

  constructor(directory, store = undefined) {
    this.directory = directory;
    const place = {
      directory,
      env: { PATH: process.env.PATH },
      providers: [this.cloud.package],
      store,
    };
    this.workspace = new Engine(place);
    this.state = () => new StateOperations(place).read();
  }

  /** Replaces the configuration with one file's text, or with several by name. */
  write = (configuration) => {
    if (configuration === undefined) return;
    for (const name of readdirSync(this.directory)) if (name.endsWith(".tf")) rmSync(join(this.directory, name));
    const files = typeof configuration === "string" ? { "main.tf": configuration } : configuration;
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.directory, name)), { recursive: true });
      writeFileSync(join(this.directory, name), text);
    }
  };

  #listening(options) {
    this.warnings = [];
    this.events = [];
    const onEvent = (event) =>
      event.kind === "warning" ? this.warnings.push(event.diagnostic) : this.events.push(event);
    return { ...options, onEvent };
  }

  plan = async (configuration = undefined, options = {}) => {
    this.write(configuration);
    return (await this.workspace.plan(this.#listening(options))).plan;
  };

  /** The errors of a plan that must fail. */
  refusal = (configuration = undefined, options = {}) =>
    this.plan(configuration, options).then(() => assert.fail("the plan succeeded"), diagnosticsOf);

  /** Applies a plan as it comes back from a file. */
  applySaved = async (plan, options = {}) => {
    this.cloud.clearCalls();
    const saved = decodePlan(encodePlan(plan));
    assert.deepEqual(withoutAbsent(saved), withoutAbsent(plan), "the plan file lost something");
    const outcome = await this.workspace.apply(saved, this.#listening(options));
    assertCallsWerePlanned(plan, outcome, this.cloud.log);
    return { ...outcome, plan };
  };

  /** Plans and applies, and lets operations fail. The calls of each round must be its plan's. */
  attempt = async (configuration = undefined, options = {}) => {
    this.write(configuration);
    this.cloud.clearCalls();
    const rounds = [];
    const approve = async ({ plan }) => {
      options.onPlan?.(plan);
      return rounds.push({ plan, start: this.cloud.log.length });
    };
    const endRound = async (outcome) => {
      const round = rounds.at(-1);
      Object.assign(round, { state: outcome.state, log: this.cloud.log.slice(round.start) });
      assertCallsWerePlanned(round.plan, outcome, round.log);
      options.onApplied?.(round);
    };
    const outcome = await this.workspace.planAndApply(this.#listening(options), approve, endRound);
    await endRound(outcome);
    return { ...outcome, plan: rounds.at(-1).plan, rounds };
  };

  /** The same, but it must succeed. After a full one the next plan must be empty. */
  apply = async (configuration = undefined, options = {}) => {
    const outcome = await this.attempt(configuration, options);
    assert.deepEqual(outcome.errors, []);
    if (isComplete(outcome.plan) && outcome.plan.mode !== "refresh-only") await this.assertSettled(options);
    return outcome;
  };

  async assertSettled({ mode = undefined, variables = undefined }) {
    const reads = [...this.cloud.reads];
    const { plan } = await this.workspace.plan({ mode, variables });
    this.cloud.reads = reads;
    const pending = plan.changes.filter(({ reason }) => reason !== "read_because_check_nested");
    assert.deepEqual(actionsOf({ changes: pending }), [], "the next plan is not empty");
    assert.deepEqual(
      plan.outputs.filter(({ action }) => action !== "no-op"),
      [],
      "the next plan changes outputs",
    );
  }

  stored = async (id) => (await this.state()).instances.get(id);

  addresses = async () => [...(await this.state()).instances.keys()].sort();
}
