import { formatSource, type ProviderSource } from "../addresses/provider.ts";
import { formatConstraints, parseConstraints } from "../addresses/version.ts";
import type { ModuleTree } from "../config/module.ts";
import { requirementsOf } from "../config/providers.ts";
import type { State } from "../state/state.ts";
import { compareText, sortedByKey } from "../values/text.ts";

const named = (source: ProviderSource): string => `provider[${formatSource(source)}]`;

function branches(tree: ModuleTree): string[] {
  const providers = requirementsOf([tree]).map(({ source, constraints }) =>
    `${named(source)} ${formatConstraints(constraints.flatMap((text) => parseConstraints(text)))}`.trimEnd(),
  );
  const entries = [
    ...providers.sort(compareText).map((line) => [line]),
    ...Array.from(sortedByKey(tree.children), ([name, child]) => [`module.${name}`, ...branches(child)]),
  ];
  return entries.flatMap((lines, at) => {
    const [first, rest] = at === entries.length - 1 ? ["└── ", "    "] : ["├── ", "│   "];
    return lines.map((line, row) => (row === 0 ? first : rest) + line);
  });
}

export function printProviders(root: ModuleTree, { instances }: State): string {
  const stored = [...new Set(Array.from(instances.values(), ({ provider }) => named(provider.source)))];
  const ofState = stored.sort(compareText).map((name) => `    ${name}\n\n`);
  return [
    `\nProviders required by configuration:\n${[".", ...branches(root)].join("\n")}\n\n`,
    ...(stored.length > 0 ? ["Providers required by state:\n\n", ...ofState] : []),
  ].join("");
}
