import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isUint8Array } from "node:util/types";
import { type Diagnostic, diagnosticsOf, Failure, failure } from "../base/diagnostic.ts";
import type { InitEvent } from "../core/engine/init.ts";
import type { WorkspaceOptions } from "../core/engine/options.ts";
import type { DriftJson } from "../formats/drift.ts";
import type { GuardJson } from "../formats/guard.ts";
import type { FoundObjectJson } from "../formats/query.ts";
import { plainDocument } from "../formats/writable.ts";
import { formatContract, parseContract } from "../tools/guard/contract/contract.ts";
import { normalizePlanJson } from "../tools/guard/read-plan.ts";
import { driftJson } from "../views/drift.ts";
import { guardJson } from "../views/guard/text.ts";
import { printInitEvent } from "../views/init.ts";
import { foundObjectJson } from "../views/query.ts";
import { plainStyle } from "../views/style.ts";
import { call } from "./call.ts";
import { plainDiagnostics, plainResult } from "./convert.ts";
import { PlumbError } from "./error.ts";
import { checkOptions } from "./options.ts";
import { handleFor, plannedOf } from "./plan.ts";
import { namedWorkspaceMethods, stateMethods } from "./state.ts";
import { test } from "./test.ts";
import type * as api from "./types.ts";

const init = (workspaceOptions: WorkspaceOptions, options: api.InitOptions): Promise<void> =>
  call(workspaceOptions, "init", options, ({ workspace, runOptions, emit }) => {
    const onInitEvent = (event: InitEvent): void =>
      emit({ type: "log", message: printInitEvent(event, plainStyle).trim() });
    const { upgrade, backend, backendConfig, reconfigure } = options;
    return workspace.install.init({ ...runOptions, upgrade, backend, backendConfig, reconfigure, onInitEvent });
  });

const validate = (workspaceOptions: WorkspaceOptions): Promise<readonly api.Diagnostic[]> =>
  call(workspaceOptions, "validate", {}, async ({ workspace }) => {
    const warnings: Diagnostic[] = [];
    const mistakes = await workspace.validate({
      onEvent: (event) => event.kind === "warning" && warnings.push(event.diagnostic),
    });
    return plainDiagnostics([...mistakes, ...warnings]);
  });

const selectionOf = ({ targets, only, excludes, refresh, minimalRefresh }: api.DriftOptions) => ({
  targets,
  only,
  excludes,
  refresh,
  minimalRefresh,
});

const plan = (workspaceOptions: WorkspaceOptions, options: api.PlanOptions): Promise<api.Plan> =>
  call(workspaceOptions, "plan", options, async ({ workspace, runOptions }) => {
    const { mode, replace, allowDeferral, withDependents, incident, generateConfigOut, generateMovesOut } = options;
    if (generateConfigOut && generateMovesOut)
      throw failure("invalid-option", "Generate the moves, and then the blocks.");
    const configOut = generateConfigOut ? { file: generateConfigOut, onWritten() {} } : undefined;
    const planOptions = {
      ...runOptions,
      ...selectionOf(options),
      mode,
      replace,
      allowDeferral,
      withDependents,
      incident,
    };
    const moves = generateMovesOut ? await workspace.generateMoves(generateMovesOut, planOptions) : undefined;
    return handleFor(moves?.planned ?? (await workspace.plan(planOptions, configOut)), workspaceOptions.directory);
  });

const loadPlan = (
  workspaceOptions: WorkspaceOptions,
  bytes: Uint8Array,
  options: api.VariableOptions,
): Promise<api.Plan> =>
  call(workspaceOptions, "loadPlan", options, async ({ workspace, runOptions }) => {
    if (!isUint8Array(bytes)) throw failure("not-a-plan-file", "loadPlan takes the bytes of a plan file.");
    return handleFor(await workspace.loadPlan(bytes, runOptions), workspaceOptions.directory, bytes);
  });

const anyPlan = (given: api.Plan | string, { directory }: WorkspaceOptions) =>
  typeof given === "string"
    ? { text: given, normalized: normalizePlanJson(given, "The text") }
    : plannedOf(given, directory);

const gateOptions = ({ incident, allow, contract }: api.GuardOptions) => ({
  incident,
  allow,
  contract: contract === undefined ? undefined : parseContract(contract, "The contract"),
});

const guard = (
  workspaceOptions: WorkspaceOptions,
  given: api.Plan | string,
  options: api.GuardOptions,
): Promise<GuardJson> =>
  call(workspaceOptions, "guard", options, async ({ workspace, runOptions: { signal } }) => {
    const report = await workspace.guard(anyPlan(given, workspaceOptions), { signal, ...gateOptions(options) });
    return plainDocument<GuardJson>(guardJson(report));
  });

const contract = (workspaceOptions: WorkspaceOptions, given: api.Plan | string): Promise<string> =>
  call(workspaceOptions, "contract", {}, async ({ workspace }) =>
    formatContract(await workspace.contractFor(anyPlan(given, workspaceOptions))),
  );

const apply = (
  workspaceOptions: WorkspaceOptions,
  handle: api.Plan,
  options: api.ApplyOptions,
): Promise<api.ApplyResult> =>
  call(workspaceOptions, "apply", options, async ({ workspace, runOptions, errorDetails }) => {
    const planned = plannedOf(handle, workspaceOptions.directory);
    const { outcome, auditErrors } = await workspace.apply(planned, {
      ...runOptions,
      ...gateOptions(options),
      onGuard(report) {
        if (!report.passed) errorDetails.guard = plainDocument<GuardJson>(guardJson(report));
      },
    });
    errorDetails.result = plainResult(outcome);
    if (outcome.errors.length + auditErrors.length > 0) throw new Failure([...outcome.errors, ...auditErrors]);
    return errorDetails.result;
  });

const drift = (workspaceOptions: WorkspaceOptions, options: api.DriftOptions): Promise<DriftJson> =>
  call(workspaceOptions, "drift", options, async ({ workspace, runOptions }) => {
    const { report, errors } = await workspace.drift({ ...runOptions, ...selectionOf(options) });
    // Drift may be why the normal plan failed. Without any, the failure is all that there is to tell.
    if (errors.length > 0 && report.objects.length === 0) throw new Failure(errors);
    for (const error of errors)
      runOptions.onEvent?.({ kind: "warning", diagnostic: { ...error, severity: "warning" } });
    return plainDocument<DriftJson>(driftJson(report));
  });

const query = (workspaceOptions: WorkspaceOptions, options: api.QueryOptions): Promise<readonly FoundObjectJson[]> =>
  call(workspaceOptions, "query", options, async ({ workspace, runOptions }) => {
    const { listings, errors } = await workspace.query(runOptions, options.generateConfigOut);
    if (errors.length > 0) throw new Failure(errors);
    return listings.flatMap((listing) =>
      listing.objects.map((found) => plainDocument<FoundObjectJson>(foundObjectJson(listing, found))),
    );
  });

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function resolveOptions(directory: string, options: api.WorkspaceOptions): WorkspaceOptions {
  try {
    checkOptions("openWorkspace", options);
    if (typeof directory !== "string" || !isDirectory(directory)) {
      throw failure("invalid-directory", `"${directory}" is not the path of a directory.`);
    }
    return { directory: resolve(directory), env: { ...(options.env ?? process.env) } };
  } catch (caught) {
    throw new PlumbError(plainDiagnostics(diagnosticsOf(caught)));
  }
}

/** Gives the workspace of the root module in a directory. Nothing is read or started until a method is called. */
export function openWorkspace(directory: string, options: api.WorkspaceOptions = {}): api.Workspace {
  const workspaceOptions = resolveOptions(directory, options);
  return {
    directory: workspaceOptions.directory,
    init: (given = {}) => init(workspaceOptions, given),
    validate: () => validate(workspaceOptions),
    plan: (given = {}) => plan(workspaceOptions, given),
    loadPlan: (bytes, options = {}) => loadPlan(workspaceOptions, bytes, options),
    guard: (subject, given = {}) => guard(workspaceOptions, subject, given),
    contract: (subject) => contract(workspaceOptions, subject),
    apply: (handle, given = {}) => apply(workspaceOptions, handle, given),
    drift: (given = {}) => drift(workspaceOptions, given),
    query: (given = {}) => query(workspaceOptions, given),
    test: (given = {}) => test(workspaceOptions, given),
    ...stateMethods(workspaceOptions),
    ...namedWorkspaceMethods(workspaceOptions),
  };
}
