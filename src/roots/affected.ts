import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Sources } from "../config/sources.ts";
import { Problems } from "../diagnostics/diagnostic.ts";
import { groupBy } from "../graph/maps.ts";
import { SETTINGS_FILE } from "../guard/settings.ts";
import { decodeSource } from "../syntax/decode.ts";
import { findRoots, isConfigurationFile } from "./discover.ts";
import { changedFiles, commitsAfter, filesAt, forkPoint } from "./git.ts";
import { globMatcher, isWithin } from "./glob.ts";
import type { Repository, Root } from "./repository.ts";
import { readRootsSettings, settingsOf } from "./settings.ts";
import { Links } from "./survey/links.ts";
import { sketchesOf } from "./survey/sketch.ts";
import { compare, type StatePlace } from "./survey/state-place.ts";
import { type Input, Surveyor } from "./survey/survey.ts";

/** `chain` leads from the root to the change, one step at a time. */
export type AffectedRoot = { readonly name: string; readonly chain: readonly string[] };

/** `movedTo` is the root that now has its state. Without one, its objects are managed by nothing. */
export type DeletedRoot = { readonly name: string; readonly movedTo: string | undefined };

export type Impact = { readonly affected: readonly AffectedRoot[]; readonly deleted: readonly DeletedRoot[] };

/** The changed paths, indexed so that a large change costs no more for each input than a small one. */
class Changes {
  readonly all: readonly string[];
  readonly #exact: ReadonlySet<string>;
  readonly #modules: ReadonlyMap<string, readonly string[]>;
  readonly #under = new Map<string, string>();

  constructor(all: readonly string[]) {
    this.all = all;
    this.#exact = new Set(all);
    this.#modules = groupBy(all.filter(isConfigurationFile), posix.dirname);
    for (const path of all.toReversed()) for (const above of upwards(path)) this.#under.set(above, path);
  }

  /** A change above an input is to a submodule or a link that holds it. */
  touching(input: Input): string | undefined {
    if (input.kind === "unknown") return undefined;
    const { kind, path } = input;
    const inside =
      kind === "module"
        ? this.#modules.get(path)?.[0]
        : kind === "path"
          ? this.#under.get(path)
          : this.all.find(globMatcher(path));
    return inside ?? upwards(path).find((above) => this.#exact.has(above));
  }
}

const upwards = (path: string): string[] =>
  posix.dirname(path) === path ? [path] : [path, ...upwards(posix.dirname(path))];

/** Files that a script may hand to the engine, or that choose its release. */
const BESIDE_A_ROOT = /(\.tfvars(\.json)?|\.tfbackend|(^|\/)\.(terraform|opentofu)-version)$/;

/** Such a file belongs to the nearest directory above it that has configuration. */
function companionOf({ name }: Root, companions: readonly string[], { sketches }: Repository): string | undefined {
  const ownerOf = (path: string) => upwards(posix.dirname(path)).find((directory) => sketches(directory));
  return companions.find((path) => isWithin(path, name) && ownerOf(path) === name);
}

type Past = {
  readonly deleted: readonly { readonly name: string; readonly state: StatePlace }[];
  hasOtherSettings(root: Root): boolean;
};

/** The earlier files are read only if a directory has lost its last one, or the settings have changed. */
async function pastOf(repository: Repository, commit: string, all: readonly string[]): Promise<Past> {
  const isGone = (directory: string): boolean => !repository.sketches(directory);
  const mayDiffer = all.includes(SETTINGS_FILE) || all.filter(isConfigurationFile).map(posix.dirname).some(isGone);
  if (!mayDiffer) return { deleted: [], hasOtherSettings: () => false };

  const contents = await filesAt(repository, commit, (name) => name === SETTINGS_FILE || isConfigurationFile(name));
  const fileOf = (name: string) => decodeSource(name, contents.get(name) ?? Buffer.alloc(0));
  const byDirectory = groupBy([...contents.keys()].filter(isConfigurationFile), posix.dirname);
  const sources: Sources = (directory) => byDirectory.get(directory)?.map(fileOf);
  const sketches = sketchesOf(sources);
  const readable = new Problems().attempt(() => readRootsSettings(fileOf(SETTINGS_FILE)));
  const settings = readable ?? readRootsSettings(undefined);
  const surveyor = new Surveyor(repository, sketches, new Links(repository.top, []));
  const before = findRoots(contents.keys(), sketches, settings);
  const deleted = before.filter(isGone).flatMap((name) => {
    const sketch = sketches(name);
    return sketch ? { name, state: surveyor.survey(name, sketch, settingsOf(settings, name)).state } : [];
  });
  const hasOtherSettings = ({ name, settings: now }: Root): boolean =>
    all.includes(SETTINGS_FILE) &&
    (!readable || !before.includes(name) || !isDeepStrictEqual(now, settingsOf(settings, name)));
  return { deleted, hasOtherSettings };
}

/** What differs from any of these commits. A root that several of them had is described by the last. */
async function differencesFrom(
  repository: Repository,
  commits: readonly string[],
): Promise<{ changes: Changes; past: Past }> {
  const files = new Set<string>();
  const pasts: Past[] = [];
  for (const commit of commits) {
    const changed = await changedFiles(repository, commit);
    for (const file of changed) files.add(file);
    pasts.push(await pastOf(repository, commit, changed));
  }
  const deleted = new Map(pasts.flatMap((past) => past.deleted).map((root) => [root.name, root]));
  const hasOtherSettings = (root: Root): boolean => pasts.some((past) => past.hasOtherSettings(root));
  return { changes: new Changes([...files]), past: { deleted: [...deleted.values()], hasOtherSettings } };
}

/**
 * The roots that a change touches, in order, since the point where HEAD's history left that of `base`. With
 * `everyCommit` a change that was taken back counts too, since it may have been applied in between.
 */
export async function impactSince(repository: Repository, base: string, everyCommit = false): Promise<Impact> {
  const fork = await forkPoint(repository, base);
  const later = everyCommit ? await commitsAfter(repository, fork) : [];
  const { changes, past } = await differencesFrom(repository, [fork, ...later]);
  const companions = changes.all.filter((path) => BESIDE_A_ROOT.test(path));
  const roots = [...repository.roots.values()];
  const chains = new Map<string, readonly string[]>();

  const chainOf = (root: Root): readonly string[] | undefined => {
    for (const input of root.inputs) {
      const changed = changes.touching(input);
      if (changed !== undefined) return [...input.via, changed];
    }
    const companion = companionOf(root, companions, repository);
    if (companion !== undefined) return [companion];
    if (past.hasOtherSettings(root)) return [SETTINGS_FILE];
    for (const [upstream, how] of root.after) {
      const chain = chains.get(upstream);
      if (chain) return [how, upstream, ...chain];
    }
    const lost = past.deleted.find(({ state }) =>
      root.reads.some(({ place }) => compare(place, state) !== "different"),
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
    deleted: past.deleted.map(({ name, state }) => ({
      name,
      movedTo: roots.find(
        (root) =>
          chains.has(root.name) && isDeepStrictEqual(root.state, state) && compare(root.state, state) === "same",
      )?.name,
    })),
  };
}
