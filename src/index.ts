// Every name here is a promise to all later releases. docs/library.md describes them.

export type { WhyJson } from "./formats/causes.ts";
export type { DriftJson as DriftReport } from "./formats/drift.ts";
export type { GuardJson as GuardReport } from "./formats/guard.ts";
export type { JsonValue } from "./formats/json.ts";
export type { OutputsJson } from "./formats/outputs.ts";
export type { PlanJson } from "./formats/plan.ts";
export type { FoundObjectJson as FoundObject } from "./formats/query.ts";
export type { StateJson } from "./formats/state.ts";
export { PlumbError } from "./library/error.ts";
export { parse } from "./library/parse.ts";
export type { CreateInDoubt } from "./library/state-types.ts";
export type {
  ApplyOptions,
  ApplyResult,
  Body,
  Diagnostic,
  DriftOptions,
  GuardOptions,
  InitOptions,
  Plan,
  PlanOptions,
  QueryOptions,
  RunEvent,
  TestOptions,
  TestReport,
  Workspace,
  WorkspaceOptions,
} from "./library/types.ts";
export { openWorkspace } from "./library/workspace.ts";
