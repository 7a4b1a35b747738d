import { type Diagnostic, failure, Problems, warning } from "../../base/diagnostic.ts";
import { withoutSourceText } from "../../base/source-text.ts";
import { settingsIn } from "../../config/settings-body.ts";
import { readSourceFile } from "../../config/sources.ts";
import { isOpenTofuRoot, type OtherEngine } from "../../install/providers/managing-engine.ts";
import { evaluate } from "../../language/evaluation/evaluate.ts";
import { parseFile } from "../../language/syntax/parse.ts";
import { stringValue, type Value } from "../../language/values/value.ts";
import {
  backendHash,
  isRecordOf,
  readBackendRecord,
  writeBackendRecord,
  writeWorkspace,
} from "../../state/backends/data-dir.ts";
import { type Backend, type BackendConfiguration, blockSettings, isSameBackend } from "../../state/backends/open.ts";
import type { Cipher } from "../../state/cipher.ts";
import { parseState } from "../../state/tfstate.ts";
import { dataDir } from "../../system/environment.ts";
import type { BackendSpec } from "../plan/plan.ts";
import { backendOf, currentWorkspace, DEFAULT_BACKEND } from "./backend.ts";
import { type MigrationOptions, migrateStates } from "./migrate.ts";
import type { WorkspaceOptions } from "./options.ts";

export type BackendInitOptions = MigrationOptions & {
  /** `-backend-config`: each is `NAME=VALUE` or the name of a file of settings. Later ones win. */
  readonly backendConfig?: readonly string[] | undefined;
  /** Use the backend as it is now configured, and move no state. */
  readonly reconfigure?: boolean | undefined;
};

const settingsInFile = (directory: string, name: string, type: string): [string, Value][] =>
  withoutSourceText(() => [
    ...settingsIn(parseFile(readSourceFile(directory, name)), blockSettings(type), (expression) =>
      evaluate(expression, {}),
    ),
  ]);

function withOverrides(
  directory: string,
  declared: BackendConfiguration,
  overrides: readonly string[],
): BackendConfiguration {
  const given = overrides.flatMap((text): [string, Value][] => {
    const [, name, value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
    if (name !== undefined) return [[name.trim(), stringValue(value)]];
    return text ? settingsInFile(directory, text, declared.type) : [];
  });
  return { ...declared, settings: new Map([...declared.settings, ...given]) };
}

/** For a backend without a default workspace. Gives the workspaces to choose from, if the choice is the user's to make. */
async function selectWorkspace(options: WorkspaceOptions, backend: Backend): Promise<readonly string[] | undefined> {
  if (!backend.startsEmpty) return undefined;
  const named = options.env.TF_WORKSPACE || backend.soleWorkspace;
  const names = named ? [named] : await backend.workspaces();
  const [chosen, other] = names.includes(currentWorkspace(options)) ? [currentWorkspace(options)] : names;
  if (!chosen || other) return names;
  if (options.env.TF_WORKSPACE) await backend.admitSelection?.(options.env.TF_WORKSPACE);
  if (named) await backend.createWorkspace(named);
  if (!options.env.TF_WORKSPACE) await writeWorkspace(dataDir(options), chosen);
  return undefined;
}

function requireSelection(choices: readonly string[] | undefined): void {
  if (!choices) return;
  const advice =
    choices.length > 0
      ? `Choose among ${choices.join(", ")} with "plumb workspace select NAME"`
      : 'Create one with "plumb workspace new NAME"';
  throw failure(
    "no-workspace-is-selected",
    `The backend is set up, and has no default workspace. ${advice}, or set TF_WORKSPACE. Then run "plumb init" again.`,
  );
}

/** The engine whose hash to record. A state that does not parse is reported by whoever needs it. */
function engineOf({ directory }: WorkspaceOptions, stored: string | undefined): OtherEngine {
  const state = stored ? new Problems().attempt(() => parseState(stored, "the state")) : undefined;
  return isOpenTofuRoot(directory, state) ? "tofu" : "terraform";
}

/** Records the backend that later commands use, and gives it. A change that could lose sight of a state is refused. */
export async function initializeBackend(
  workspaceOptions: WorkspaceOptions,
  declared: BackendConfiguration | undefined,
  options: BackendInitOptions,
  {
    cipher,
    warn,
    onConfigured,
  }: { cipher: Cipher | undefined; warn(diagnostic: Diagnostic): void; onConfigured(type: string): void },
): Promise<BackendSpec> {
  const { backendConfig = [], reconfigure } = options;
  if (reconfigure && options.migrateState) {
    throw failure(
      "invalid-init-options",
      "-reconfigure moves no state, so it cannot go with -migrate-state or -force-copy.",
    );
  }
  const record = await readBackendRecord(dataDir(workspaceOptions));
  if (!declared && backendConfig.some(Boolean)) {
    warn(warning("missing-backend-configuration", "-backend-config has no effect without a backend block."));
  }
  if (!declared && !record) return DEFAULT_BACKEND;
  const wanted = declared && withOverrides(workspaceOptions.directory, declared, backendConfig);
  // A record that still holds is left as it is, so that the engine that wrote it needs no new init.
  const isCurrent = record && wanted && !reconfigure && (await isRecordOf(declared, record));
  if (isCurrent && (backendConfig.length === 0 || isSameBackend(record, wanted))) {
    requireSelection(await selectWorkspace(workspaceOptions, backendOf(workspaceOptions, record, cipher)));
    return record;
  }

  // As in Terraform, another cloud block means other workspaces, and a move to or from one needs no flag.
  const clouds = [record, wanted].filter((one) => one?.type === "cloud").length;
  if (!reconfigure && clouds < 2 && !(record && wanted && isSameBackend(record, wanted))) {
    if (record && clouds === 0 && !options.migrateState) {
      throw failure(
        "backend-configuration-changed",
        `The last init set up the "${record.type}" backend with other settings, and the state is there. To copy it to the new backend, run "plumb init -migrate-state". To use the new backend as it is, run "plumb init -reconfigure".`,
        declared?.at,
      );
    }
    await migrateStates(
      workspaceOptions,
      { from: record ?? DEFAULT_BACKEND, to: wanted ?? DEFAULT_BACKEND, cipher },
      options,
    );
  }
  // A backend that cannot be reached is not recorded, or correcting its settings would count as a change.
  const backend = wanted && backendOf(workspaceOptions, wanted, cipher);
  const choices = backend && (await selectWorkspace(workspaceOptions, backend));
  const stored = choices ? undefined : await backend?.store(currentWorkspace(workspaceOptions)).read();
  const hash = declared && (await backendHash(declared, engineOf(workspaceOptions, stored)));
  await writeBackendRecord(dataDir(workspaceOptions), wanted && { ...wanted, hash });
  requireSelection(choices);
  if (wanted && (reconfigure || !record || !isSameBackend(record, wanted))) onConfigured(wanted.type);
  return wanted ?? DEFAULT_BACKEND;
}
