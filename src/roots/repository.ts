import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { diskSources, readSourceFile } from "../config/sources.ts";
import { type Diagnostic, error, Failure, failure, warning } from "../diagnostics/diagnostic.ts";
import { placeOf } from "../diagnostics/source.ts";
import type { Environment } from "../engine/options.ts";
import { components } from "../graph/components.ts";
import { explore, pathTo } from "../graph/search.ts";
import { repositoryRoot, SETTINGS_FILE } from "../guard/settings.ts";
import { compareText } from "../values/text.ts";
import { findRoots } from "./discover.ts";
import { type Checkout, workingFiles } from "./git.ts";
import { globMatcher } from "./glob.ts";
import { type RootSettings, type RootsSettings, readRootsSettings, settingsOf } from "./settings.ts";
import { Links } from "./survey/links.ts";
import { blocksOfType, type Sketches, sketchesOf } from "./survey/sketch.ts";
import { compare } from "./survey/state-place.ts";
import { type Input, type Survey, Surveyor } from "./survey/survey.ts";

export type Root = Survey & {
  /** Its directory, from the top of the repository. */
  readonly name: string;
  readonly settings: RootSettings;
  readonly outputs: readonly string[];
  /** The roots that come before it, and what says so. */
  readonly after: ReadonlyMap<string, string>;
};

export type Repository = Checkout & {
  /** By name. Each comes after all that it depends on. */
  readonly roots: ReadonlyMap<string, Root>;
  readonly sketches: Sketches;
  readonly warnings: readonly Diagnostic[];
};

function filesUnder(top: string, directory = "."): string[] {
  return readdirSync(join(top, directory), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(directory, entry.name);
    if (!entry.isDirectory()) return path;
    return entry.name.startsWith(".") || entry.name === "node_modules" ? [] : filesUnder(top, path);
  });
}

function readSettingsIn(top: string, files: readonly string[]): RootsSettings {
  const read = (name: string): RootsSettings =>
    readRootsSettings(existsSync(join(top, name)) ? readSourceFile(top, name) : undefined);
  for (const name of files.filter((file) => file.endsWith(`/${SETTINGS_FILE}`))) {
    const { at } = read(name);
    if (at) throw failure("Misplaced block", `This belongs in the ${SETTINGS_FILE} at the top of the repository.`, at);
  }
  return read(SETTINGS_FILE);
}

type Unlinked = Omit<Root, "after">;

function link(root: Unlinked, all: readonly Unlinked[], problems: Diagnostic[]): Root {
  const others = all.filter((other) => other !== root);
  const after = new Map<string, string>();
  const inputs: Input[] = [...root.inputs];
  const declared = root.settings.dependsOn.map((pattern) => ({ pattern, matches: globMatcher(pattern) }));
  const isDeclared = ({ name }: Unlinked): boolean => declared.some(({ matches }) => matches(name));
  for (const { place, at } of root.reads) {
    const owners = others.filter(({ state }) => compare(place, state) === "same");
    for (const { name } of owners) after.set(name, `terraform_remote_state at ${placeOf(at)}`);
    const possible = owners.length > 0 ? [] : others.filter(({ state }) => compare(place, state) === "unsure");
    if (possible.length === 0 || possible.some(isDeclared)) continue;
    const detail = `The files do not tell which root this reads for ${root.name}. Give that root a depends_on in ${SETTINGS_FILE}.`;
    problems.push(warning("Unknown order of roots", detail, at));
    inputs.push({ kind: "unknown", via: [`terraform_remote_state at ${placeOf(at)} could read any root`] });
  }
  for (const { pattern, matches } of declared) {
    for (const { name } of others.filter((other) => matches(other.name))) after.set(name, "depends_on");
    if (all.some(({ name }) => matches(name))) continue;
    problems.push(error("Unknown root", `${root.name} depends on "${pattern}" in ${SETTINGS_FILE}, which is no root.`));
  }
  return { ...root, inputs, after };
}

export const upstreamOf = (roots: Repository["roots"], name: string): string[] => [
  ...(roots.get(name)?.after.keys() ?? []),
];

function inOrder(unordered: readonly Root[]): Repository["roots"] {
  const roots = new Map(unordered.map((root) => [root.name, root]));
  const before = (name: string): string[] => upstreamOf(roots, name);
  const depths = new Map<string, number>();
  for (const [name = "", another] of components(roots.keys(), before)) {
    if (another !== undefined) {
      const cycle = [name, ...(pathTo(explore(before(name), before), name) ?? [])];
      const lines = cycle
        .slice(1)
        .map((to, at) => `  ${cycle[at]} after ${to}: ${roots.get(cycle[at] ?? "")?.after.get(to)}`);
      throw failure("Cycle among roots", `No order suits these:\n${lines.join("\n")}`);
    }
    depths.set(name, Math.max(0, ...before(name).map((other) => (depths.get(other) ?? 0) + 1)));
  }
  return new Map([...roots].sort(([a], [b]) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0) || compareText(a, b)));
}

/** Finds the roots of the repository that holds a directory or, outside any, those under it. It needs no `init`. */
export async function openRepository(directory: string, env: Environment): Promise<Repository> {
  const gitTop = repositoryRoot(realpathSync(directory));
  const checkout = { top: gitTop ?? realpathSync(directory), env };
  const files = gitTop ? await workingFiles(checkout) : filesUnder(checkout.top);
  const settings = readSettingsIn(checkout.top, files);
  const sketches = sketchesOf(diskSources(checkout.top));
  const surveyor = new Surveyor(checkout, sketches, new Links(checkout.top, files));
  const unlinked = findRoots(files, sketches, settings).flatMap((name) => {
    const sketch = sketches(name);
    if (!sketch) return [];
    const own = settingsOf(settings, name);
    const outputs = blocksOfType(sketch, "output").flatMap(({ labels }) => labels);
    return { name, settings: own, outputs, ...surveyor.survey(name, sketch, own) };
  });
  const problems = settings.rules
    .filter(({ matches }) => !unlinked.some(({ name }) => matches(name)))
    .map(({ pattern, at }) => error("Unknown root", `No root matches "${pattern}".`, at));
  const roots = unlinked.map((root) => link(root, unlinked, problems));
  if (problems.some(({ severity }) => severity === "error")) throw new Failure(problems);
  return { ...checkout, roots: inOrder(roots), sketches, warnings: problems };
}
