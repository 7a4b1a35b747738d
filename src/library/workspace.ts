import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isUint8Array } from "node:util/types";
import { type Diagnostic, diagnosticsOf, Failure, failure } from "../diagnostics/diagnostic.ts";
import type { InitStep } from "../engine/init.ts";
import type { WorkspaceOptions as Place } from "../engine/options.ts";
import { subjectOfJson } from "../guard/read-plan.ts";
import { stateJson } from "../plan/json/state.ts";
import { redactorOfPlan } from "../plan/redact.ts";
import { writeJson } from "../values/json.ts";
import { printDriftJson } from "../views/drift.ts";
import { printGuardJson } from "../views/guard/text.ts";
import { printInitStep } from "../views/init.ts";
import { plainStyle } from "../views/style.ts";
import { call } from "./call.ts";
import { PlumbError } from "./error.ts";
import type { DriftReport, GuardReport, StateJson } from "./formats.ts";
import { checkOptions } from "./options.ts";
import { plainDiagnostics, plainResult } from "./plain.ts";
import { handleFor, plannedBehind } from "./plan.ts";
import type * as api from "./types.ts";

const init = (place: Place, options: api.InitOptions): Promise<void> =>
  call(place, "init", options, ({ workspace, run, emit }) => {
    const onStep = (step: InitStep): void => emit({ type: "log", message: printInitStep(step, plainStyle).trim() });
    const { upgrade, backend, backendConfig, reconfigure } = options;
    return workspace.init({ ...run, upgrade, backend, backendConfig, reconfigure, onStep });
  });

const validate = (place: Place): Promise<readonly api.Diagnostic[]> =>
  call(place, "validate", {}, async ({ workspace }) => {
    const warnings: Diagnostic[] = [];
    const mistakes = await workspace.validate({
      onEvent: (event) => event.kind === "warning" && warnings.push(event.diagnostic),
    });
    return plainDiagnostics([...mistakes, ...warnings]);
  });

const plan = (place: Place, options: api.PlanOptions): Promise<api.Plan> =>
  call(place, "plan", options, async ({ workspace, run }) => {
    const { mode, refresh, targets, excludes, replace } = options;
    return handleFor(await workspace.plan({ ...run, mode, refresh, targets, excludes, replace }), place.directory);
  });

const loadPlan = (place: Place, bytes: Uint8Array): Promise<api.Plan> =>
  call(place, "loadPlan", {}, async ({ workspace }) => {
    if (!isUint8Array(bytes)) throw failure("Not a plan file", "loadPlan takes the bytes of a plan file.");
    return handleFor(await workspace.loadPlan(bytes), place.directory);
  });

const guard = (place: Place, given: api.Plan | string, options: api.GuardOptions): Promise<GuardReport> =>
  call(place, "guard", options, async ({ workspace, run: { signal } }) => {
    const subject =
      typeof given === "string"
        ? { text: given, subject: subjectOfJson(given, "The text") }
        : plannedBehind(given, place.directory);
    return JSON.parse(printGuardJson(await workspace.guard(subject, { signal, incident: options.incident })));
  });

const apply = (place: Place, handle: api.Plan, options: api.ApplyOptions): Promise<api.ApplyResult> =>
  call(place, "apply", options, async ({ workspace, run, particulars, hideSecretsOf }) => {
    const planned = plannedBehind(handle, place.directory);
    hideSecretsOf(planned.plan);
    const { outcome, unrecorded } = await workspace.apply(planned, {
      ...run,
      incident: options.incident,
      onGuard(report) {
        if (!report.passed) particulars.guard = JSON.parse(printGuardJson(report));
      },
    });
    particulars.result = plainResult(outcome);
    if (outcome.errors.length + unrecorded.length > 0) throw new Failure([...outcome.errors, ...unrecorded]);
    return particulars.result;
  });

const drift = (place: Place, options: api.DriftOptions): Promise<DriftReport> =>
  call(place, "drift", options, async ({ workspace, run, hideSecretsOf }) => {
    const { targets, excludes } = options;
    const { planned, report, errors } = await workspace.drift({ ...run, targets, excludes });
    hideSecretsOf(planned.plan);
    // Drift may be why the normal plan failed. Without any, the failure is all that there is to tell.
    if (errors.length > 0 && report.objects.length === 0) throw new Failure(errors);
    for (const error of errors) run.onEvent?.({ kind: "warning", diagnostic: { ...error, severity: "warning" } });
    return JSON.parse(printDriftJson(report, redactorOfPlan(planned.plan)));
  });

const state = (place: Place, options: api.VariableOptions): Promise<StateJson> =>
  call(place, "state", options, async ({ workspace, run }) => {
    const stored = await workspace.state(run);
    return JSON.parse(writeJson(stateJson(stored, await workspace.schemasFor(stored))));
  });

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function placeOf(directory: string, options: api.WorkspaceOptions): Place {
  try {
    checkOptions("openWorkspace", options);
    if (typeof directory !== "string" || !isDirectory(directory)) {
      throw failure("Invalid directory", `"${directory}" is not the path of a directory.`);
    }
    return { directory: resolve(directory), env: { ...(options.env ?? process.env) } };
  } catch (caught) {
    throw new PlumbError(plainDiagnostics(diagnosticsOf(caught)));
  }
}

/** Gives the workspace of the root module in a directory. Nothing is read or started until a method is called. */
export function openWorkspace(directory: string, options: api.WorkspaceOptions = {}): api.Workspace {
  const place = placeOf(directory, options);
  return {
    directory: place.directory,
    init: (given = {}) => init(place, given),
    validate: () => validate(place),
    plan: (given = {}) => plan(place, given),
    loadPlan: (bytes) => loadPlan(place, bytes),
    guard: (subject, given = {}) => guard(place, subject, given),
    apply: (handle, given = {}) => apply(place, handle, given),
    drift: (given = {}) => drift(place, given),
    state: (given = {}) => state(place, given),
  };
}
