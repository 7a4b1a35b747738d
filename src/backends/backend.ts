import { failure } from "../diagnostics/diagnostic.ts";
import type { StateStore } from "../state/store.ts";
import type { Type } from "../values/type.ts";
import type { Settings } from "./settings.ts";

export const DEFAULT_WORKSPACE = "default";

/** A storage system, which holds one state for each workspace. */
export interface Backend {
  store(workspace: string): StateStore;
  /** The default one first. */
  workspaces(): Promise<readonly string[]>;
  createWorkspace(name: string): Promise<void>;
  /** Deletes its state too, whatever that holds. */
  deleteWorkspace(name: string): Promise<void>;
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where a backend is used from. Relative paths in its settings start from `directory`. */
export type Place = { readonly directory: string; readonly env: Environment };

export type BackendKind = {
  /** Terraform's. A recorded hash covers them all, set or not. */
  readonly settings: Readonly<Record<string, Type>>;
  /** Those that only OpenTofu has. */
  readonly extraSettings?: Readonly<Record<string, Type>>;
  /** Touches no storage. */
  open(settings: Settings, place: Place): Backend;
};

/** A name becomes part of a path or a key, so it may hold only what needs no escaping in a URL's path. */
export function checkWorkspaceName(name: string): string {
  if (/^[\w~$&+=:@.-]+$/.test(name) && name !== "." && name !== "..") return name;
  throw failure(
    "Invalid workspace name",
    `${JSON.stringify(name)} cannot name a workspace. Use letters, digits, dashes and underscores.`,
  );
}

export function checkDeletable(name: string): string {
  if (name === DEFAULT_WORKSPACE) throw failure("Cannot delete the default workspace", "Every backend has it.");
  return checkWorkspaceName(name);
}

/** Names are ASCII, so the default order is that of their bytes. */
export const withDefaultFirst = (names: readonly string[]): string[] => [
  ...new Set([DEFAULT_WORKSPACE, ...names.toSorted()]),
];
