import { join } from "node:path";
import { type ModulePath, modulePathId, within } from "../addresses/address.ts";
import { parseConstraints, satisfies } from "../addresses/version.ts";
import { traversalsOfBody } from "../config/mentions.ts";
import { outputNamed, referenceOf } from "../config/references.ts";
import { Problems } from "../diagnostics/diagnostic.ts";
import { placeOf, type Range } from "../diagnostics/source.ts";
import { groupBy } from "../graph/maps.ts";
import { explore } from "../graph/search.ts";
import { guard, outlineOnDisk } from "../guard/guard.ts";
import { argumentOf, constantOf, isRepeated, lifecycleSetting, type Outline } from "../guard/outline.ts";
import { DEFAULT_GUARD } from "../guard/settings.ts";
import type { Subject } from "../guard/subject.ts";
import { traversalsOf } from "../syntax/references.ts";
import type { Expression, Traversal } from "../syntax/tree.ts";
import { compareText } from "../values/text.ts";
import type { Repository } from "./repository.ts";
import { faultOf } from "./survey/sketch.ts";

/** Each kind counts once, and outweighs all the kinds below it together. */
export const RISKS = {
  unreadable: 32,
  "collection-imports": 16,
  "sensitive-identity": 8,
  "create-before-destroy": 4,
  "missing-version": 2,
  "loose-version": 1,
} as const;

export type Risk = { readonly kind: keyof typeof RISKS; readonly message: string; readonly place: string | undefined };

export type RootAudit = {
  readonly name: string;
  readonly score: number;
  readonly risks: readonly Risk[];
  /** Modules that are not installed, and so were not looked at. */
  readonly unread: readonly string[];
};

const risk = (kind: Risk["kind"], message: string, at?: Range): Risk => ({ kind, message, place: at && placeOf(at) });

function importRisks({ modules }: Outline): Risk[] {
  const imports = [...modules.values()].flatMap((module) => module.imports);
  return [...groupBy(imports, ({ to }) => to.block.id)]
    .filter(([, blocks]) => blocks.length > 1 || blocks[0]?.forEach)
    .map(([id, [first]]) => risk("collection-imports", `Several instances of ${id} are imported.`, first?.at));
}

/** The names that each name refers to, all of them as addresses such as `module.a.var.b`. */
function referencesIn({ modules }: Outline): Map<string, string[]> {
  const references = new Map<string, string[]>();
  const targets = (path: ModulePath, traversals: readonly Traversal[]): string[] =>
    traversals.flatMap((traversal) => {
      const reference = new Problems().attempt(() => referenceOf(traversal));
      if (!reference || reference.kind === "self") return [];
      const { kind, name } = reference;
      const id = within(modulePathId(path), kind === "resource" ? name : `${kind}.${name}`);
      const call = kind === "module" && modules.get(modulePathId(path))?.calls.get(name);
      const output = call && outputNamed(traversal, isRepeated(call));
      return output ? `${id}.output.${output}` : id;
    });
  const inExpression = (expression: Expression | undefined): Traversal[] =>
    expression ? traversalsOf(expression) : [];
  for (const [id, { path, resources, outputs, locals, variables, calls }] of modules) {
    const call =
      path.length > 0 ? modules.get(modulePathId(path.slice(0, -1)))?.calls.get(path.at(-1) ?? "") : undefined;
    const inCall = (name: string): string[] =>
      targets(path.slice(0, -1), inExpression(call && argumentOf(call.body, name)));
    const inherited = ["depends_on", "count", "for_each"].flatMap(inCall);
    const add = (name: string, used: readonly string[]) => references.set(within(id, name), [...used, ...inherited]);
    for (const [name, { body }] of resources) add(name, targets(path, traversalsOfBody(body)));
    for (const [name, { body }] of outputs) add(`output.${name}`, targets(path, traversalsOfBody(body)));
    for (const [name, { expression }] of locals) add(`local.${name}`, targets(path, inExpression(expression)));
    for (const name of variables.keys()) add(`var.${name}`, inCall(name));
    const parts = [...resources.keys(), ...Array.from(calls.keys(), (name) => `module.${name}`)];
    references.set(
      id,
      [...parts, ...Array.from(outputs.keys(), (name) => `output.${name}`)].map((name) => within(id, name)),
    );
  }
  return references;
}

function orderRisks(outline: Outline): Risk[] {
  const resources = [...outline.modules].flatMap(([id, module]) =>
    Array.from(module.resources, ([name, block]) => ({ id: within(id, name), block })),
  );
  const setting = resources.filter(
    ({ block }) => constantOf(lifecycleSetting(block.body, "create_before_destroy")) === "true",
  );
  const references = setting.length > 0 ? referencesIn(outline) : undefined;
  return setting.map(({ id, block }) => {
    const reached = explore([id], (name) => references?.get(name) ?? []);
    const heirs = resources.filter((other) => other.id !== id && reached.has(other.id)).map((other) => other.id);
    const inherited = heirs.length > 0 ? `, and so are the resources that it uses: ${heirs.join(", ")}` : "";
    return risk("create-before-destroy", `${id} is created before it is destroyed${inherited}.`, block.header);
  });
}

const NO_PLAN: Subject = {
  ...{ errored: false, complete: true, contract: undefined, variables: new Map() },
  ...{ changes: [], drift: [], prior: [], outputs: [], singletons: [] },
};

/** Guard's own rules find the secrets in imports and the faulty releases, given a plan in which nothing happens. */
async function risksOf(outline: Outline, directory: string, { env }: Repository): Promise<Risk[]> {
  const plan = { subject: NO_PLAN, outline, json: async () => "" };
  const { findings } = await guard(plan, { directory, env, settings: DEFAULT_GUARD });
  const found = (kind: Risk["kind"]): Risk[] =>
    findings.filter(({ rule }) => rule === kind).map(({ message, at }) => risk(kind, message, at));

  const [pin, ...others] = [...outline.modules.values()].flatMap(({ versions }) => versions);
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

/** The most urgent first. */
export async function auditRoots(repository: Repository): Promise<RootAudit[]> {
  const audits: RootAudit[] = [];
  for (const name of repository.roots.keys()) {
    const directory = join(repository.top, name);
    const look = async (): Promise<Pick<RootAudit, "risks" | "unread">> => {
      const outline = outlineOnDisk(directory, repository.env);
      return { risks: outline ? await risksOf(outline, directory, repository) : [], unread: outline?.unread ?? [] };
    };
    const { risks, unread } = await look().catch((caught) => ({
      risks: [risk("unreadable", faultOf(caught))],
      unread: [],
    }));
    const score = [...new Set(risks.map(({ kind }) => kind))].reduce((sum, kind) => sum + RISKS[kind], 0);
    audits.push({ name, score, risks, unread });
  }
  return audits.sort((a, b) => b.score - a.score || b.risks.length - a.risks.length || compareText(a.name, b.name));
}
