// Every name here is a promise to all later releases. docs/library.md describes them.
export { PlumbError } from "./library/error.ts";
export type { DriftReport, GuardReport, JsonValue, PlanJson, StateJson } from "./library/formats.ts";
export { parse } from "./library/parse.ts";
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
  RunEvent,
  Workspace,
  WorkspaceOptions,
} from "./library/types.ts";
export { openWorkspace } from "./library/workspace.ts";
