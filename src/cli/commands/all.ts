import type { Command } from "../command.ts";
import { applyCommand, destroyCommand, refreshCommand } from "./apply.ts";
import { canaryCommand } from "./canary.ts";
import { compareCommand, rootsCompareCommand } from "./compare.ts";
import { completionCommand } from "./completion.ts";
import { consoleCommand } from "./console.ts";
import { driftCommand } from "./drift.ts";
import { fmtCommand } from "./fmt.ts";
import { graphCommand } from "./graph.ts";
import { guardCommand } from "./guard.ts";
import { importCommand } from "./import.ts";
import { getCommand, initCommand, providersLockCommand, providersMirrorCommand } from "./init.ts";
import { loginCommand, logoutCommand } from "./login.ts";
import { metadataFunctionsCommand, modulesCommand } from "./metadata.ts";
import { outputCommand } from "./output.ts";
import { planCommand } from "./plan.ts";
import { providersCommand, providersSchemaCommand } from "./providers.ts";
import { queryCommand } from "./query.ts";
import { forceUnlockCommand, stateRecoverCommand } from "./recovery.ts";
import { rootsAffectedCommand, rootsAuditCommand, rootsListCommand } from "./roots.ts";
import { rootsReportCommand } from "./roots-report.ts";
import { rootsRunCommands } from "./roots-run.ts";
import { serveRunTaskCommand } from "./serve.ts";
import { showCommand } from "./show.ts";
import { stateIdentitiesCommand, stateListCommand, statePullCommand, stateShowCommand } from "./state.ts";
import { stateEditCommands, taintCommand, untaintCommand } from "./state-edits.ts";
import { stateHistoryCommands } from "./state-history.ts";
import { stateTransferCommand } from "./state-transfer.ts";
import { testCommand } from "./test.ts";
import { validateCommand } from "./validate.ts";
import { versionCommand } from "./version.ts";
import { whyCommand } from "./why.ts";
import { workspaceCommands } from "./workspace.ts";

/** In the order of the help. */
export const COMMANDS: readonly Command[] = [
  initCommand,
  validateCommand,
  planCommand,
  applyCommand,
  destroyCommand,
  whyCommand,
  guardCommand,
  driftCommand,
  testCommand,
  canaryCommand,
  compareCommand,
  serveRunTaskCommand,
  rootsListCommand,
  rootsAffectedCommand,
  ...rootsRunCommands,
  rootsCompareCommand,
  rootsReportCommand,
  rootsAuditCommand,
  showCommand,
  graphCommand,
  outputCommand,
  stateListCommand,
  stateIdentitiesCommand,
  stateShowCommand,
  statePullCommand,
  ...stateEditCommands,
  stateTransferCommand,
  ...stateHistoryCommands,
  stateRecoverCommand,
  forceUnlockCommand,
  consoleCommand,
  fmtCommand,
  importCommand,
  queryCommand,
  refreshCommand,
  taintCommand,
  untaintCommand,
  ...workspaceCommands,
  providersCommand,
  providersSchemaCommand,
  providersLockCommand,
  providersMirrorCommand,
  getCommand,
  modulesCommand,
  metadataFunctionsCommand,
  loginCommand,
  logoutCommand,
  completionCommand,
  versionCommand,
];
