import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isUint8Array } from "node:util/types";
import { type Diagnostic, diagnosticsOf, Failure, failure } from "../diagnostics/diagnostic.ts";
import { planForTriage, triage } from "../drift/triage.ts";
import type { WorkspaceOptions as Place } from "../engine/options.ts";
import type { InitStep } from "../engine/workspace.ts";
import { gateAt, plannedJson, recordingAborts } from "../guard/gate.ts";
import { type Guarded, guard, guardedPlan, outlineOnDisk } from "../guard/guard.ts";
import { subjectOfJson } from "../guard/read-plan.ts";
import { DEFAULT_GUARD, readSettings } from "../guard/settings.ts";
import { decodePlan } from "../plan/file.ts";
import { stateJson } from "../plan/json/state.ts";
import { redactorOfPlan } from "../plan/redact.ts";
import { helperModules } from "../testing/modules.ts";
import { writeJson } from "../values/json.ts";
import { printDriftJson } from "../views/drift.ts";
import { printGuardJson } from "../views/guard/text.ts";
import { printInitStep } from "../views/init.ts";
import { plainStyle } from "../views/style.ts";
import { call } from "./call.ts";
import { PlumbError } from "./error.ts";
import type { DriftReport, GuardReport } from "./formats.ts";
import { checkOptions } from "./options.ts";
import { plainDiagnostics, plainResult } from "./plain.ts";
import { handleFor, plannedBehind } from "./plan.ts";
import type * as api from "./types.ts";

const init = (place: Place, options: api.InitOptions): Promise<void> =>
  call(place, "init", options, ({ engine, run, emit }) => {
    const onStep = (step: InitStep): void => emit({ type: "log", message: printInitStep(step, plainStyle).trim() });
    const { upgrade, backend, backendConfig, reconfigure } = options;
    return engine.init({
      ...run,
      upgrade,
      backend,
      backendConfig,
      reconfigure,
      onStep,
      alsoLoad: helperModules(place),
    });
  });

const validate = (place: Place): Promise<readonly api.Diagnostic[]> =>
  call(place, "validate", {}, async ({ engine }) => {
    const warnings: Diagnostic[] = [];
    const validating = engine.validate((event) => event.kind === "warning" && warnings.push(event.diagnostic));
    const errors = await validating.then(() => [], diagnosticsOf);
    return plainDiagnostics([...errors, ...warnings]);
  });

const plan = (place: Place, options: api.PlanOptions): Promise<api.Plan> =>
  call(place, "plan", options, async ({ engine, run }) => {
    const { mode, refresh, targets, excludes, replace } = options;
    return handleFor(await engine.plan({ ...run, mode, refresh, targets, excludes, replace }), place.directory);
  });

const loadPlan = (place: Place, bytes: Uint8Array): Promise<api.Plan> =>
  call(place, "loadPlan", {}, async ({ engine }) => {
    if (!isUint8Array(bytes)) throw failure("Not a plan file", "loadPlan takes the bytes of a plan file.");
    return handleFor(await engine.describe(decodePlan(bytes)), place.directory);
  });

function guarded({ directory, env }: Place, given: api.Plan | string): Guarded {
  if (typeof given === "string") {
    return {
      subject: subjectOfJson(given, "The text"),
      outline: outlineOnDisk(directory, env),
      json: async () => given,
    };
  }
  const planned = plannedBehind(given, directory);
  return guardedPlan(planned.plan, async () => plannedJson(planned));
}

const judge = (place: Place, given: api.Plan | string, options: api.GuardOptions): Promise<GuardReport> =>
  call(place, "guard", options, async ({ run: { signal } }) => {
    const settings = readSettings(place.directory).guard ?? DEFAULT_GUARD;
    const report = await guard(guarded(place, given), { ...place, settings, signal, incident: options.incident });
    return JSON.parse(printGuardJson(report));
  });

const apply = (place: Place, handle: api.Plan, options: api.ApplyOptions): Promise<api.ApplyResult> =>
  call(place, "apply", options, async ({ engine, run, particulars, hideSecretsOf }) => {
    const planned = plannedBehind(handle, place.directory);
    hideSecretsOf(planned.plan);
    const gate = await gateAt({
      ...place,
      signal: run.signal,
      incident: options.incident,
      onReport(report) {
        if (!report.passed) particulars.guard = JSON.parse(printGuardJson(report));
      },
    });
    await gate.admit(planned.plan, async () => plannedJson(planned));
    const outcome = await recordingAborts(engine.apply(planned.plan, run), gate, () => planned.plan);
    particulars.result = plainResult(outcome);
    const unrecorded = await gate.record(planned.plan, outcome).then(() => [], diagnosticsOf);
    if (outcome.errors.length + unrecorded.length > 0) throw new Failure([...outcome.errors, ...unrecorded]);
    return particulars.result;
  });

const drift = (place: Place, options: api.DriftOptions): Promise<DriftReport> =>
  call(place, "drift", options, async ({ engine, run, hideSecretsOf }) => {
    const { targets, excludes } = options;
    const { planned, errors } = await planForTriage(engine, { ...run, targets, excludes, lock: false });
    hideSecretsOf(planned.plan);
    const report = triage(planned, place.env);
    // Drift may be why the normal plan failed. Without any, the failure is all that there is to tell.
    if (errors.length > 0 && report.objects.length === 0) throw new Failure(errors);
    for (const error of errors) run.onEvent?.({ kind: "warning", diagnostic: { ...error, severity: "warning" } });
    return JSON.parse(printDriftJson(report, redactorOfPlan(planned.plan)));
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
    guard: (subject, given = {}) => judge(place, subject, given),
    apply: (handle, given = {}) => apply(place, handle, given),
    drift: (given = {}) => drift(place, given),
    state: (given = {}) =>
      call(place, "state", given, async ({ engine, run }) => {
        const state = await engine.state(run);
        return JSON.parse(writeJson(stateJson(state, await engine.schemasFor(state))));
      }),
  };
}
