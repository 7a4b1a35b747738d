import { readFileSync } from "node:fs";
import { join } from "node:path";
import { failure } from "../../base/diagnostic.ts";
import { LANGUAGE_VERSION } from "../../base/release.ts";
import { FormatError, reasonOf } from "../../formats/format-error.ts";
import { isJsonObject, type Json, parseJson, writeJson } from "../../language/values/json.ts";
import { impliedType, typeToJson, valueFromJson, valueToJson } from "../../language/values/json-codec.ts";
import { fingerprint } from "../../language/values/set-order.ts";
import { stringValue, tupleValue, type Value } from "../../language/values/value.ts";
import { errorCode, ifPresentAtOnce, onDisk, writeAtomically } from "../../system/files.ts";
import { decodeText } from "../../system/text.ts";
import { Fields } from "../fields.ts";
import {
  type BackendConfiguration,
  checkWorkspaceName,
  completeSettings,
  DEFAULT_WORKSPACE,
  settingsInOpenTofu,
} from "./open.ts";
import { withNames } from "./setting-types.ts";

// What `init` and `workspace select` leave in `.terraform`, in the formats of Terraform and OpenTofu.

/** The backend that the last `init` set up. `settings` include those of `-backend-config`, and no nulls. */
export type BackendRecord = BackendConfiguration & {
  /** The `backendHash` of the block in the configuration alone. While that holds, no new `init` is needed. */
  readonly hash: number;
  /** Terraform and OpenTofu list every setting that their release has, set or not. Their hash covers these. */
  readonly names: ReadonlySet<string>;
};

const RECORD_VERSION = 3;
const recordPath = (dataDir: string): string => join(dataDir, "terraform.tfstate");
const workspacePath = (dataDir: string): string => join(dataDir, "environment");

const read = (path: string): Promise<string | undefined> =>
  onDisk("failed-to-read-the-data-directory", `${path} cannot be read`, () =>
    ifPresentAtOnce(() => decodeText(readFileSync(path))),
  );

const write = (path: string, text: string, mode: number): Promise<void> =>
  onDisk("failed-to-write-the-data-directory", `${path} cannot be written`, () =>
    writeAtomically(path, text, { mode }),
  );

/** The number that both references compute: a CRC-32 of the text by which they also order sets. */
async function hashOf(type: string, settings: Value): Promise<number> {
  const { crc32 } = await import("node:zlib");
  return crc32(fingerprint(tupleValue([stringValue(type), settings])));
}

/** The hash that this engine expects. They differ, since each covers its own list of settings. */
export const backendHash = (
  configuration: BackendConfiguration,
  engine: "terraform" | "tofu" = "terraform",
): Promise<number> =>
  hashOf(configuration.type, (engine === "tofu" ? settingsInOpenTofu : completeSettings)(configuration));

/** Whether the block is as it was when the record was written, by any release of any engine. */
export async function isRecordOf(declared: BackendConfiguration, record: BackendRecord): Promise<boolean> {
  const asRecorded = withNames(completeSettings(declared), record.names);
  const hashes = [backendHash(declared), backendHash(declared, "tofu"), hashOf(declared.type, asRecorded)];
  return (await Promise.all(hashes)).includes(record.hash);
}

/** A cloud block's tags may be a list or a map, so Terraform stores them with their type. OpenTofu has only a list. */
function withTags(config: Json, convert: (tags: Json) => Json): Json {
  const workspaces = isJsonObject(config) && config.get("workspaces");
  const tags = workspaces && isJsonObject(workspaces) && workspaces.get("tags");
  return tags ? new Map([...config, ["workspaces", new Map([...workspaces, ["tags", convert(tags)]])]]) : config;
}

function typedTags(value: Json): Json {
  return new Map<string, Json>([
    ["value", value],
    ["type", typeToJson(impliedType(value))],
  ]);
}

const namesIn = (json: Json): string[] =>
  isJsonObject(json)
    ? [...json].flatMap(([name, part]) => [name, ...namesIn(part).map((inner) => `${name}.${inner}`)])
    : [];

function parseRecord(text: string): BackendRecord | undefined {
  const file = Fields.parse(text);
  if (file.count("version") !== RECORD_VERSION) throw new FormatError(`its version is not ${RECORD_VERSION}`);
  if (file.raw("state_store")) throw new FormatError('it names a "state_store", which plumb does not support');
  const backend = file.object("backend");
  const type = backend.text("type", "");
  if (!type) return undefined;
  const json = withTags(
    parseJson(backend.raw("config") ?? "{}"),
    (tags) => (isJsonObject(tags) && tags.get("type") && tags.get("value")) || tags,
  );
  const config: Value = valueFromJson(json, impliedType(json));
  const entries = config.kind === "mapping" ? [...config.entries] : [];
  const settings = new Map(entries.filter(([, { kind }]) => kind !== "null"));
  return { type, settings, hash: backend.count("hash", 0), names: new Set(namesIn(json)) };
}

/** Undefined if the last `init` found no backend block, or there was none. */
export async function readBackendRecord(dataDir: string): Promise<BackendRecord | undefined> {
  const text = await read(recordPath(dataDir));
  try {
    return text?.trim() ? parseRecord(text) : undefined;
  } catch (caught) {
    const detail = `${recordPath(dataDir)} cannot be read: ${reasonOf(caught)}. Delete it and run "plumb init".`;
    throw failure("unreadable-backend-record", detail);
  }
}

/** Terraform and OpenTofu each have settings that the other refuses by name, and both take a missing one for null. */
const withoutNulls = (json: Json): Json =>
  isJsonObject(json)
    ? new Map([...json].flatMap(([name, part]) => (part === null ? [] : [[name, withoutNulls(part)] as const])))
    : json;

/** Without a `hash`, all of the settings are taken to come from the configuration. */
export async function writeBackendRecord(
  dataDir: string,
  record: (BackendConfiguration & { readonly hash?: number }) | undefined,
): Promise<void> {
  const settings = record && completeSettings(record);
  const backend = settings && {
    type: record.type,
    config: withTags(withoutNulls(valueToJson(settings, settings.type)), typedTags),
    hash: record.hash ?? (await backendHash(record)),
  };
  const file = { version: RECORD_VERSION, terraform_version: LANGUAGE_VERSION, backend };
  // Settings may hold credentials.
  await write(recordPath(dataDir), writeJson(file, "  "), 0o600);
}

/** The selected workspace. `TF_WORKSPACE` is the caller's to put first. */
export function readWorkspace(dataDir: string): string {
  const path = workspacePath(dataDir);
  try {
    return checkWorkspaceName(readFileSync(path, "utf8").trim() || DEFAULT_WORKSPACE);
  } catch (caught) {
    const code = errorCode(caught);
    if (code === "ENOENT" || code === "ENOTDIR") return DEFAULT_WORKSPACE;
    throw code ? failure("failed-to-read-the-data-directory", `${path} cannot be read (${code}).`) : caught;
  }
}

export const writeWorkspace = (dataDir: string, name: string): Promise<void> =>
  write(workspacePath(dataDir), checkWorkspaceName(name), 0o644);
