import { failure } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { explore } from "../graph/search.ts";
import { type DeletedRoot, impactSince } from "./affected.ts";
import { type Repository, type Root, upstreamOf } from "./repository.ts";
import { normalized } from "./settings.ts";

/** `after` holds the indexes of the earlier steps that it depends on, if only through roots that are not chosen. */
export type Step = { readonly root: Root; readonly after: readonly number[] };

export type Selection = { readonly steps: readonly Step[]; readonly deleted: readonly DeletedRoot[] };

export function stepsOf({ roots }: Repository, names: Iterable<string>): Step[] {
  const wanted = new Set(names);
  const chosen = [...roots.values()].filter(({ name }) => wanted.has(name));
  const indexes = new Map(chosen.map(({ name }, index) => [name, index]));
  const through = (name: string): string[] => (wanted.has(name) ? [] : upstreamOf(roots, name));
  return chosen.map((root) => ({
    root,
    after: [...explore(root.after.keys(), through).keys()].flatMap((name) => indexes.get(name) ?? []),
  }));
}

export type Choice = {
  readonly names?: readonly string[] | undefined;
  readonly base?: string | undefined;
  readonly everyCommit?: boolean | undefined;
};

/** The named roots, or those that are affected since `base`, or with neither all of them. */
export async function selectRoots(repository: Repository, { names, base, everyCommit }: Choice): Promise<Selection> {
  const { roots } = repository;
  if (base !== undefined) {
    if (names) throw failure("Invalid combination of arguments", "Either name the roots or give -base, not both.");
    const { affected, deleted } = await impactSince(repository, base, everyCommit);
    return {
      steps: stepsOf(
        repository,
        affected.map(({ name }) => name),
      ),
      deleted,
    };
  }
  if (everyCommit) throw failure("Missing -base option", "-every-commit counts the commits since -base.");
  const unknown = names?.map(normalized).find((name) => !roots.has(name));
  if (unknown === undefined) return { steps: stepsOf(repository, names?.map(normalized) ?? roots.keys()), deleted: [] };
  const detail = `"${unknown}" is not a root. Names start at the top of the repository.${didYouMean(unknown, roots.keys())}`;
  throw failure("Unknown root", detail);
}
