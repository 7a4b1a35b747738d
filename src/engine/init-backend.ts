import { backendHash, readBackendRecord, writeBackendRecord } from "../backends/data-dir.ts";
import { type BackendConfiguration, completeSettings } from "../backends/open.ts";
import { readSourceFile } from "../config/sources.ts";
import { type Diagnostic, diagnosticsOf, Failure, failure, warning } from "../diagnostics/diagnostic.ts";
import { dataDir } from "../install/places.ts";
import { evaluate } from "../language/evaluate.ts";
import { readState } from "../state/recovery.ts";
import { readAttributes } from "../syntax/body.ts";
import { parseFile } from "../syntax/parse.ts";
import { identical } from "../values/equality.ts";
import { stringValue, type Value } from "../values/value.ts";
import type { WorkspaceOptions } from "./options.ts";
import { type BackendName, backendOf, DEFAULT_BACKEND } from "./store.ts";

export type BackendInitOptions = {
  /** `-backend-config`: each is `NAME=VALUE` or the name of a file of settings. Later ones win. */
  readonly backendConfig?: readonly string[] | undefined;
  /** Use the backend as it is now configured, and move no state. */
  readonly reconfigure?: boolean | undefined;
};

/** Such a file is where people keep credentials, so an error names the line and does not show it. */
function settingsInFile(directory: string, name: string): [string, Value][] {
  try {
    const attributes = readAttributes(parseFile(readSourceFile(directory, name)));
    return Array.from(attributes, ([setting, { expression }]) => [setting, evaluate(expression, {})]);
  } catch (caught) {
    const blanked = ({ at, ...rest }: Diagnostic): Diagnostic => ({
      ...rest,
      at: at && { ...at, file: { ...at.file, text: at.file.text.replace(/[^\n]/g, " ") } },
    });
    throw new Failure(diagnosticsOf(caught).map(blanked));
  }
}

function withOverrides(
  directory: string,
  declared: BackendConfiguration,
  overrides: readonly string[],
): BackendConfiguration {
  const given = overrides.flatMap((text): [string, Value][] => {
    const [, name, value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
    if (name !== undefined) return [[name.trim(), stringValue(value)]];
    return text ? settingsInFile(directory, text) : [];
  });
  return { ...declared, settings: new Map([...declared.settings, ...given]) };
}

const isSame = (a: BackendName, b: BackendName): boolean =>
  a.type === b.type && identical(completeSettings(a), completeSettings(b));

/** The workspaces whose objects a change of backend would leave behind. */
async function strandedWorkspaces(options: WorkspaceOptions, from: BackendName, to: BackendName): Promise<string[]> {
  const [old, next] = [backendOf(options, from), backendOf(options, to)];
  const stranded: string[] = [];
  for (const name of await old.workspaces()) {
    if (old.store(name).name === next.store(name).name) continue;
    const { instances, outputs } = await readState(old.store(name));
    if (instances.size + outputs.size > 0) stranded.push(name);
  }
  return stranded;
}

/** Records the backend that later commands use, and gives it. A change that could lose sight of a state is refused. */
export async function initializeBackend(
  options: WorkspaceOptions,
  declared: BackendConfiguration | undefined,
  { backendConfig = [], reconfigure }: BackendInitOptions,
  warn: (diagnostic: Diagnostic) => void,
): Promise<BackendName> {
  const record = await readBackendRecord(dataDir(options));
  if (!declared && backendConfig.some(Boolean)) {
    warn(warning("Missing backend configuration", "-backend-config has no effect without a backend block."));
  }
  if (!declared && !record) return DEFAULT_BACKEND;
  const hash = declared && (await backendHash(declared));
  if (record && record.hash === hash && backendConfig.length === 0 && !reconfigure) return record;

  const wanted = declared && withOverrides(options.directory, declared, backendConfig);
  const advice = 'To use the new backend as it is, and leave the old state where it is, run "plumb init -reconfigure".';
  if (record && !reconfigure && !(wanted && isSame(record, wanted))) {
    const detail = `The last init set up the "${record.type}" backend with other settings, and the state is there.`;
    throw failure("Backend configuration changed", `${detail} ${advice}`, declared?.at);
  }
  const stranded = wanted && !record && !reconfigure ? await strandedWorkspaces(options, DEFAULT_BACKEND, wanted) : [];
  if (stranded.length > 0) {
    const detail = `This directory has a local state for ${stranded.map((name) => `"${name}"`).join(", ")}.`;
    throw failure("Backend configuration changed", `${detail} ${advice}`, declared?.at);
  }
  await writeBackendRecord(dataDir(options), wanted && { ...wanted, hash });
  return wanted ?? DEFAULT_BACKEND;
}
