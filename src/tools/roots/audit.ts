import { join } from "node:path";
import { groupBy } from "../../base/maps.ts";
import { breadthFirstSearch } from "../../base/search.ts";
import { placeOf, type Range } from "../../base/source.ts";
import type { GraphNode } from "../../config/node.ts";
import { importsOf, requiredVersionsOf, setsCreateBeforeDestroy } from "../../config/outline.ts";
import { referenceGraphOf } from "../../config/outline-graph.ts";
import type { OutlineTree } from "../../config/outline-tree.ts";
import { parseConstraints, satisfies } from "../../language/addresses/version.ts";
import { compareText } from "../../language/values/text.ts";
import { subjectOfDirectory } from "../guard/contract/subject.ts";
import { guard, outlineOnDisk } from "../guard/guard.ts";
import type { NormalizedPlan } from "../guard/normalized-plan.ts";
import { DEFAULT_GUARD } from "../settings/guard.ts";
import { describeFailure } from "./modules.ts";
import type { Repository } from "./repository.ts";

/** The score of each kind of risk. A kind counts once in a root, and outweighs all the kinds below it together. */
const RISKS = {
  unreadable: 32,
  "collection-imports": 16,
  "sensitive-identity": 8,
  "create-before-destroy": 4,
  "missing-version": 2,
  "loose-version": 1,
} as const;

type Risk = { readonly kind: keyof typeof RISKS; readonly message: string; readonly place: string | undefined };

export type RootAudit = {
  readonly name: string;
  readonly score: number;
  readonly risks: readonly Risk[];
  /** Modules that are not installed, and so were not looked at. */
  readonly unread: readonly string[];
};

const risk = (kind: Risk["kind"], message: string, at?: Range): Risk => ({ kind, message, place: at && placeOf(at) });

function importRisks({ modules }: OutlineTree): Risk[] {
  const imports = [...modules.values()].flatMap(({ module }) => importsOf(module));
  return [...groupBy(imports, ({ to }) => to.block.id)]
    .filter(([, blocks]) => blocks.length > 1 || blocks[0]?.forEach)
    .map(([id, [first]]) => risk("collection-imports", `Several instances of ${id} are imported.`, first?.at));
}

/** A resource that sets `create_before_destroy` passes that order on to every resource that it depends on. */
function orderRisks(outline: OutlineTree): Risk[] {
  const blocks = [...outline.modules.values()].flatMap(({ module }) => [...module.resources.values()]);
  if (!blocks.some(setsCreateBeforeDestroy)) return [];
  const managed = [...referenceGraphOf(outline).resources.values()].filter(({ block }) => block.mode === "managed");
  return managed
    .filter(({ resource }) => resource.lifecycle.createBeforeDestroy)
    .map((node) => {
      const reached = breadthFirstSearch<GraphNode>([node], ({ edges }) => edges.map(({ to }) => to));
      const used = managed.filter((other) => other !== node && reached.has(other)).map(({ id }) => id);
      const inherited = used.length > 0 ? `, and so are the resources that it uses: ${used.join(", ")}` : "";
      return risk("create-before-destroy", `${node.id} is created before it is destroyed${inherited}.`, node.at);
    });
}

const NO_PLAN: NormalizedPlan = {
  errored: false,
  complete: true,
  plumb: undefined,
  variables: new Map(),
  changes: [],
  drift: [],
  invocations: [],
  prior: [],
  outputs: new Map(),
  version: undefined,
  timestamp: undefined,
  checks: new Map(),
  unrepeated: [],
};

/** Guard's own rules find the secrets in imports and the faulty releases, given a plan in which nothing happens. */
async function risksOf(outline: OutlineTree, directory: string, { env }: Repository): Promise<Risk[]> {
  const input = {
    plan: NO_PLAN,
    outline,
    json: async () => "",
    subject: () => subjectOfDirectory({ directory, env }, outline),
  };
  const { findings } = await guard(input, { directory, env, settings: DEFAULT_GUARD });
  const found = (kind: Risk["kind"]): Risk[] =>
    findings.filter(({ rule }) => rule === kind).map(({ message, at }) => risk(kind, message, at));

  const [pin, ...others] = [...outline.modules.values()].flatMap(({ module }) => requiredVersionsOf(module));
  const pinRisks = (): Risk[] => {
    if (!pin) return [risk("missing-version", "There is no required_version, so any release may run it.")];
    const isOpen = satisfies(
      "1.999.0",
      [pin, ...others].flatMap(({ constraint }) => parseConstraints(constraint)),
    );
    const open = risk("loose-version", "required_version admits releases that do not exist yet.", pin.at);
    return [...found("loose-version"), ...(isOpen ? [open] : [])].slice(0, 1);
  };
  return [...importRisks(outline), ...found("sensitive-identity"), ...orderRisks(outline), ...pinRisks()];
}

/** Audits every root, and sorts them by score, the highest first. */
export async function auditRoots(repository: Repository): Promise<RootAudit[]> {
  const audits: RootAudit[] = [];
  for (const name of repository.roots.keys()) {
    const directory = join(repository.top, name);
    const readRisks = async (): Promise<Pick<RootAudit, "risks" | "unread">> => {
      const outline = outlineOnDisk(directory, repository.env);
      return { risks: outline ? await risksOf(outline, directory, repository) : [], unread: outline?.unread ?? [] };
    };
    const { risks, unread } = await readRisks().catch((caught) => ({
      risks: [risk("unreadable", describeFailure(caught))],
      unread: [],
    }));
    const score = [...new Set(risks.map(({ kind }) => kind))].reduce((sum, kind) => sum + RISKS[kind], 0);
    audits.push({ name, score, risks, unread });
  }
  return audits.sort((a, b) => b.score - a.score || b.risks.length - a.risks.length || compareText(a.name, b.name));
}
