import { mkdir, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { StateStore } from "../state/store.ts";
import { tryConvert } from "../values/convert.ts";
import { aType } from "../values/describe.ts";
import { partAt } from "../values/path.ts";
import { compareText } from "../values/text.ts";
import { stringType, type Type } from "../values/type.ts";
import { nullValue, objectValue, type Revealed, reveal, type Value } from "../values/value.ts";
import { ifPresent, onDisk } from "./files.ts";
import { localStore } from "./local.ts";

export const DEFAULT_WORKSPACE = "default";

export type BackendConfiguration = {
  readonly type: string;
  readonly settings: ReadonlyMap<string, Value>;
  readonly at?: Range | undefined;
};

/** A storage system, which holds one state for each workspace. */
export interface Backend {
  store(workspace: string): StateStore;
  /** The default one first. */
  workspaces(): Promise<readonly string[]>;
  createWorkspace(name: string): Promise<void>;
  /** Deletes its state too, whatever that holds. */
  deleteWorkspace(name: string): Promise<void>;
}

type BackendKind = {
  readonly settings: ReadonlyMap<string, Type>;
  open(settings: Value, directory: string): Backend;
};

/** A name becomes part of a path or a key, so it may hold only what needs no escaping in a URL's path. */
export function checkWorkspaceName(name: string): string {
  if (/^[\w~$&+=:@.-]+$/.test(name) && name !== "." && name !== "..") return name;
  throw failure(
    "Invalid workspace name",
    `${JSON.stringify(name)} cannot name a workspace. Use letters, digits, dashes and underscores.`,
  );
}

function openLocal(settings: Value, directory: string): Backend {
  const pathOf = (name: string, fallback: string): string => {
    const setting = partAt(settings, name);
    return resolve(directory, (setting?.kind === "string" && setting.value) || fallback);
  };
  const root = pathOf("workspace_dir", "terraform.tfstate.d");
  const folderOf = (name: string): string => join(root, checkWorkspaceName(name));
  const inRoot = <T>(work: () => Promise<T>): Promise<T> => onDisk("Failed to reach workspaces", root, work);
  return {
    store: (name) =>
      localStore({
        path:
          name === DEFAULT_WORKSPACE ? pathOf("path", "terraform.tfstate") : join(folderOf(name), "terraform.tfstate"),
        directory,
      }),
    async workspaces() {
      const entries = (await inRoot(() => ifPresent(readdir(root, { withFileTypes: true })))) ?? [];
      const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
      return [...new Set([DEFAULT_WORKSPACE, ...names.sort(compareText)])];
    },
    async createWorkspace(name) {
      if (name !== DEFAULT_WORKSPACE) await inRoot(() => mkdir(folderOf(name), { recursive: true }));
    },
    async deleteWorkspace(name) {
      if (name === DEFAULT_WORKSPACE) throw failure("Cannot delete the default workspace", "Every backend has it.");
      await inRoot(() => rm(folderOf(name), { recursive: true, force: true }));
    },
  };
}

const KINDS: ReadonlyMap<string, BackendKind> = new Map([
  [
    "local",
    {
      settings: new Map([
        ["path", stringType],
        ["workspace_dir", stringType],
      ]),
      open: openLocal,
    },
  ],
]);

function kindOf({ type, at }: BackendConfiguration): BackendKind {
  const kind = KINDS.get(type);
  if (kind) return kind;
  const known = [...KINDS.keys()].map((name) => `"${name}"`).join(", ");
  throw failure("Unsupported backend type", `The "${type}" backend is not one that plumb has. It has ${known}.`, at);
}

/** An object with every setting of the backend, converted to its type, and null where it is not set. */
export function completeSettings(configuration: BackendConfiguration): Revealed {
  const { type, settings, at } = configuration;
  const known = kindOf(configuration).settings;
  for (const name of settings.keys()) {
    if (known.has(name)) continue;
    const detail = `The "${type}" backend has no setting "${name}".${didYouMean(name, known.keys())}`;
    throw failure("Unsupported argument", detail, at);
  }
  const entries = Array.from(known, ([name, wanted]) => {
    const value = tryConvert(settings.get(name) ?? nullValue(wanted), wanted);
    if (value?.whollyKnown) return [name, value] as const;
    throw failure("Invalid backend configuration", `The setting "${name}" must be ${aType(wanted)}.`, at);
  });
  return reveal(objectValue(entries));
}

/** Relative paths in the settings start from `directory`. Touches no storage. */
export const openBackend = (options: BackendConfiguration & { readonly directory: string }): Backend =>
  kindOf(options).open(completeSettings(options), options.directory);
