import { posix } from "node:path";
import { type Constraint, parseConstraints, satisfies } from "../../addresses/version.ts";
import type { ModuleRequest } from "../../config/load.ts";
import { type Failure, failure } from "../../diagnostics/diagnostic.ts";
import type { ModuleRecord } from "./manifest.ts";
import { isRecordOf, type ModuleSource, parseModuleSource } from "./source.ts";

/** A module call, as installation sees it. `key` is its name in the manifest. */
export type Wanted = {
  readonly request: ModuleRequest;
  readonly key: string;
  readonly source: ModuleSource;
  readonly constraints: readonly Constraint[];
};

/** Both references let `~> 1` choose a module's 2.0.0, though not a provider's. */
const forModules = ({ operator, version }: Constraint): Constraint => ({
  operator: operator === "~>" && version.numbers.length === 1 ? ">=" : operator,
  version,
});

export function wantedBy(request: ModuleRequest): Wanted {
  const { call, version, path } = request;
  const source = parseModuleSource(request.source, call.source.range);
  if (version !== undefined && source.kind !== "registry") {
    const detail = "Only a module from a registry has versions. Remove the argument; a git source takes ?ref= instead.";
    throw failure("Invalid registry module source address", detail, call.version?.range);
  }
  const constraints = version ? parseConstraints(version, call.version?.range).map(forModules) : [];
  return { request, key: path.join("."), source, constraints };
}

export const localDirectory = ({ parentDirectory }: ModuleRequest, path: string): string =>
  posix.join(parentDirectory, path).replace(/(?<=.)\/$/, "");

/** Why what is installed will not do for a call. Undefined if it will. */
export function whyOutdated(wanted: Wanted, record: ModuleRecord | undefined): Failure | undefined {
  const { source, constraints, request } = wanted;
  const { call } = request;
  const advice = 'Run "plumb init" to install the modules that this configuration needs.';
  if (!record) return failure("Module not installed", `This module is not installed yet. ${advice}`, call.at);
  if (!isRecordOf(source, record.source)) {
    return failure("Module source has changed", `What is installed came from elsewhere. ${advice}`, call.source.range);
  }
  if (constraints.length === 0 || satisfies(record.version, constraints)) return undefined;
  const detail = `The installed version, ${record.version}, is not allowed any more. ${advice}`;
  return failure("Module version requirements have changed", detail, call.version?.range);
}
