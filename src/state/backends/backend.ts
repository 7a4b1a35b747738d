import { failure } from "../../base/diagnostic.ts";
import type { Site } from "../../system/environment.ts";
import type { Machine } from "../../system/machine.ts";
import type { StateStore } from "../store.ts";
import type { SettingTypes } from "./setting-types.ts";
import type { BackendSettings } from "./settings.ts";

export const DEFAULT_WORKSPACE = "default";

/** A storage system, which holds one state for each workspace. */
export interface Backend {
  store(workspace: string): StateStore;
  /** The default one first, if there is one. */
  workspaces(): Promise<readonly string[]>;
  /** The name of its one workspace, if it can have no other. */
  readonly soleWorkspace?: string | undefined;
  /** It has no default workspace, and none that was not created. */
  readonly startsEmpty?: boolean | undefined;
  /** Does nothing if it has that workspace. */
  createWorkspace(name: string): Promise<void>;
  /** Takes in another backend's store where it is, if it can, and gives its name here. No state is then copied. */
  adopt?(store: StateStore): Promise<string | undefined>;
  /** Rejects if `TF_WORKSPACE` may not choose this workspace. */
  admitSelection?(name: string): Promise<void>;
  /** Deletes its state too, whatever that holds. */
  deleteWorkspace(name: string): Promise<void>;
}

/** What the CLI configuration and a host's discovery document say of that host. */
export type Hosts = {
  tokenFor(host: string): Promise<string | undefined>;
  locate(host: string, service: "tfe.v2"): Promise<URL>;
};

/** Where a backend is used from. Relative paths in its settings start from `directory`. */
export type BackendContext = Site & {
  readonly machine: Machine;
  /** Aborted when the run has given up on the backend, so that its requests and retries end. */
  readonly signal?: AbortSignal | undefined;
};

export type OpeningContext = BackendContext & {
  readonly hosts: Hosts;
  /** What a new workspace holds, which may be encrypted. */
  blankState(): Promise<string>;
};

export type BackendKind = SettingTypes & {
  /** Touches no storage. */
  open(settings: BackendSettings, context: OpeningContext): Backend;
};

/** A name becomes part of a path or a key, so it may hold only what needs no escaping in a URL's path. */
export function checkWorkspaceName(name: string): string {
  if (/^[\w~$&+=:@.-]+$/.test(name) && name !== "." && name !== "..") return name;
  throw failure(
    "invalid-workspace-name",
    `${JSON.stringify(name)} cannot name a workspace. Use letters, digits, dashes and underscores.`,
  );
}

export function checkDeletable(name: string): string {
  if (name === DEFAULT_WORKSPACE) throw failure("cannot-delete-the-default-workspace", "Every backend has it.");
  return checkWorkspaceName(name);
}

/** Names are ASCII, so the default order is that of their bytes. */
export const withDefaultFirst = (names: readonly string[]): string[] => [
  ...new Set([DEFAULT_WORKSPACE, ...names.toSorted()]),
];
