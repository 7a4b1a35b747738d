// Finds the roots that a change affects. It takes the changed paths from git, and tests them against each root's inputs,
// in dependency order, so that a root inherits the reason of one that it comes after:
//
//   live/net   modules/vpc/main.tf is one of its inputs
//   live/app   it reads the state of live/net
//   live/old   deleted: it was a root in the base commit, and has no files now

import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Problems } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import type { Sources } from "../../config/sources.ts";
import { decodeSource } from "../../language/syntax/decode.ts";
import { changedFiles, commitsAfter, filesAt, forkPoint } from "../../system/checkout.ts";
import { isWithin, withAncestors } from "../../system/paths.ts";
import { settingsOf } from "../settings/roots.ts";
import { NO_SETTINGS, parseSettings, SETTINGS_FILE } from "../settings/settings.ts";
import { findRoots, isConfigurationFile } from "./discover.ts";
import { rulesIn } from "./governing.ts";
import { InputAnalyzer } from "./inputs/analyzer.ts";
import type { Input } from "./inputs/input.ts";
import { patternMatcher } from "./inputs/input.ts";
import { compareLocations, type StateLocation } from "./inputs/state-location.ts";
import { repositoryModules } from "./modules.ts";
import type { Repository, Root } from "./repository.ts";

/** `chain` leads from the root to the change, one step at a time. */
type AffectedRoot = { readonly name: string; readonly chain: readonly string[] };

/** `movedTo` is the root that now has its state. Without one, its objects are managed by nothing. */
export type DeletedRoot = {
  readonly name: string;
  readonly movedTo: string | undefined;
  /** Its files are still there, but it no longer counts as a root. */
  readonly hasFiles: boolean;
  /** It is `include` or `exclude` that has made it none. */
  readonly isLeftOut: boolean;
};

export type Impact = { readonly affected: readonly AffectedRoot[]; readonly deleted: readonly DeletedRoot[] };

/** The changed paths, indexed so that a large change costs no more for each input than a small one. */
class ChangedPaths {
  readonly all: readonly string[];
  readonly #exact: ReadonlySet<string>;
  readonly #modules: ReadonlyMap<string, readonly string[]>;
  readonly #under = new Map<string, string>();

  constructor(all: readonly string[]) {
    this.all = all;
    this.#exact = new Set(all);
    this.#modules = groupBy(all.filter(isConfigurationFile), posix.dirname);
    for (const path of all.toReversed()) for (const above of withAncestors(path)) this.#under.set(above, path);
  }

  /**
   * The first changed path that touches an input. A changed path above the input counts too: it is a submodule or a
   * link that holds it.
   */
  firstChangeTo(input: Input): string | undefined {
    if (input.kind === "unknown") return undefined;
    const { kind, path } = input;
    const inside =
      kind === "module"
        ? this.#modules.get(path)?.[0]
        : kind === "path"
          ? this.#under.get(path)
          : this.all.find(patternMatcher(kind, path));
    return inside ?? withAncestors(path).find((above) => this.#exact.has(above));
  }
}

/** Files that a script may hand to the engine. */
const COMPANION_FILE = /(\.tfvars(\.json)?|\.tfbackend)$/;

/**
 * Finds a changed companion file of this root. Such a file belongs to the nearest directory above it that has
 * configuration.
 */
function companionOf({ name }: Root, companions: readonly string[], { modules }: Repository): string | undefined {
  const ownerOf = (path: string) => withAncestors(posix.dirname(path)).find((directory) => modules(directory));
  return companions.find((path) => isWithin(path, name) && ownerOf(path) === name);
}

type BaseCommit = {
  readonly deleted: readonly (Pick<DeletedRoot, "name" | "isLeftOut"> & { readonly state: StateLocation })[];
  hasOtherSettings(root: Root): boolean;
};

/**
 * Finds the roots that were deleted since a commit, and those whose settings differ. The commit's files are read only
 * if a directory has lost its last configuration file, or plumb.hcl has changed.
 */
async function readBaseCommit(repository: Repository, commit: string, all: readonly string[]): Promise<BaseCommit> {
  const isGone = (directory: string): boolean => !repository.modules(directory);
  const mayDiffer = all.includes(SETTINGS_FILE) || all.filter(isConfigurationFile).map(posix.dirname).some(isGone);
  if (!mayDiffer) return { deleted: [], hasOtherSettings: () => false };

  const contents = await filesAt(repository, commit, (name) => name === SETTINGS_FILE || isConfigurationFile(name));
  const fileOf = (name: string) => decodeSource(name, contents.get(name) ?? Buffer.alloc(0));
  const byDirectory = groupBy([...contents.keys()].filter(isConfigurationFile), posix.dirname);
  const sources: Sources = (directory) => byDirectory.get(directory)?.map(fileOf);
  const modules = repositoryModules(sources);
  const readable = new Problems().attempt(() => parseSettings(fileOf(SETTINGS_FILE), repository.top).roots);
  const settings = readable ?? NO_SETTINGS.roots;
  const analyzer = new InputAnalyzer(repository, modules, []);
  const before = findRoots(contents.keys(), modules, settings);
  // A root that plumb.hcl now leaves out is neither planned nor guarded, so that must be told too.
  const isDropped = (name: string): boolean => readable !== undefined && !repository.roots.has(name);
  const stillFound = new Set(findRoots(contents.keys(), modules, (repository.settings.get(".") ?? NO_SETTINGS).roots));
  const deleted = before
    .filter((name) => isGone(name) || isDropped(name))
    .flatMap((name) => {
      const module = modules(name);
      const isLeftOut = !isGone(name) && !stillFound.has(name);
      return module ? { name, isLeftOut, state: analyzer.analyze(name, module, settingsOf(settings, name)).state } : [];
    });
  const hasOtherSettings = ({ name, settings: now }: Root): boolean =>
    all.includes(SETTINGS_FILE) &&
    (!readable || !before.includes(name) || !isDeepStrictEqual(now, settingsOf(settings, name)));
  return { deleted, hasOtherSettings };
}

/** The plumb.hcl files whose guard, audit log or pin differ from those in a commit. */
async function changedRules(repository: Repository, commit: string, changed: readonly string[]): Promise<string[]> {
  const names = changed.filter((path) => posix.basename(path) === SETTINGS_FILE);
  const contents = names.length > 0 ? await filesAt(repository, commit, (name) => names.includes(name)) : undefined;
  return names.filter((name) => {
    const [directory, bytes = Buffer.alloc(0)] = [posix.dirname(name), contents?.get(name)];
    const before = new Problems().attempt(() =>
      parseSettings(decodeSource(name, bytes), join(repository.top, directory)),
    );
    return !before || rulesIn(before) !== rulesIn(repository.settings.get(directory) ?? NO_SETTINGS);
  });
}

/**
 * The differences between the working files and any of these commits. A deleted root that several had is described by
 * the last.
 */
async function differencesFrom(
  repository: Repository,
  commits: readonly string[],
): Promise<{ changes: ChangedPaths; earlier: BaseCommit; ruleFiles: string[] }> {
  const files = new Set<string>();
  const commitsRead: BaseCommit[] = [];
  const ruleFiles: string[] = [];
  for (const commit of commits) {
    const changed = await changedFiles(repository, commit);
    for (const file of changed) files.add(file);
    commitsRead.push(await readBaseCommit(repository, commit, changed));
    ruleFiles.push(...(await changedRules(repository, commit, changed)));
  }
  const deleted = new Map(commitsRead.flatMap((earlier) => earlier.deleted).map((root) => [root.name, root]));
  const hasOtherSettings = (root: Root): boolean => commitsRead.some((earlier) => earlier.hasOtherSettings(root));
  return {
    changes: new ChangedPaths([...files]),
    earlier: { deleted: [...deleted.values()], hasOtherSettings },
    ruleFiles,
  };
}

/**
 * The roots that a change touches, in order, since the point where HEAD's history left that of `base`. With
 * `everyCommit` a change that was taken back counts too, since it may have been applied in between.
 */
export async function impactSince(repository: Repository, base: string, everyCommit = false): Promise<Impact> {
  const fork = await forkPoint(repository, base);
  const later = everyCommit ? await commitsAfter(repository, fork) : [];
  const { changes, earlier, ruleFiles } = await differencesFrom(repository, [fork, ...later]);
  const companions = changes.all.filter((path) => COMPANION_FILE.test(path));
  const roots = [...repository.roots.values()];
  const chains = new Map<string, readonly string[]>();

  const chainOf = (root: Root): readonly string[] | undefined => {
    for (const input of root.inputs) {
      const changed = changes.firstChangeTo(input);
      if (changed !== undefined) return [...input.via, changed];
    }
    const companion = companionOf(root, companions, repository);
    if (companion !== undefined) return [companion];
    if (earlier.hasOtherSettings(root)) return [SETTINGS_FILE];
    const ruleFile = ruleFiles.find((path) => isWithin(root.name, posix.dirname(path)));
    if (ruleFile !== undefined) return [ruleFile];
    for (const [upstream, how] of root.after) {
      const chain = chains.get(upstream);
      if (chain) return [how, upstream, ...chain];
    }
    const lost = earlier.deleted.find(({ state }) =>
      root.remoteStates.some(({ location }) => compareLocations(location, state) !== "different"),
    );
    if (lost) return ["terraform_remote_state", `${lost.name}, which is deleted`];
    return changes.all.length > 0 ? root.inputs.find(({ kind }) => kind === "unknown")?.via : undefined;
  };
  for (const root of roots) {
    const chain = chainOf(root);
    if (chain) chains.set(root.name, chain);
  }
  return {
    affected: Array.from(chains, ([name, chain]) => ({ name, chain })),
    deleted: earlier.deleted.map(({ name, state, isLeftOut }) => ({
      name,
      isLeftOut,
      hasFiles: repository.modules(name) !== undefined,
      movedTo: roots.find(
        (root) =>
          chains.has(root.name) &&
          isDeepStrictEqual(root.state, state) &&
          compareLocations(root.state, state) === "same",
      )?.name,
    })),
  };
}
