import {
  type Address,
  addressOf,
  ancestorAt,
  blockOf,
  type Key,
  type ModuleInstance,
  type ModulePath,
  moduleInstance,
  modulePathId,
  rootInstance,
} from "../../addresses/address.ts";
import type { Import } from "../../config/module.ts";
import type { Range } from "../../diagnostics/source.ts";
import { toDouble } from "../../values/number.ts";
import { numberValue, SENSITIVE, stringValue, type Value, withMarks } from "../../values/value.ts";
import { type Evidence, noteUnread, type Rule, type Verdicts } from "../finding.ts";
import type { Each, Replay } from "../replay.ts";
import type { Subject, SubjectChange } from "../subject.ts";

/** The instances of a module that the plan knows of. */
function instancesOf(path: ModulePath, { changes, prior }: Subject): ModuleInstance[] {
  if (path.length === 0) return [rootInstance];
  const ancestors = [...changes, ...prior].map(({ address }) => ancestorAt(address.module, path.length));
  const wanted = ancestors.filter((module) => modulePathId(module.path) === modulePathId(path));
  return [...new Map(wanted.map((module) => [module.id, module])).values()];
}

function elementsOf(collection: Value): Each[] | undefined {
  const marked = (value: Value): Value => withMarks(value, collection.marks);
  if (collection.kind === "mapping") {
    return Array.from(collection.entries, ([key, value]) => ({ key: marked(stringValue(key)), value: marked(value) }));
  }
  if (collection.kind !== "sequence") return undefined;
  const isSet = collection.type.kind === "set";
  return collection.items.map((item, at) => ({ key: marked(isSet ? item : numberValue(at)), value: marked(item) }));
}

function keyOf(value: Value): Key | undefined {
  if (value.marks & SENSITIVE) return undefined;
  return value.kind === "string" ? value.value : value.kind === "number" ? toDouble(value.value) : undefined;
}

function targetOf({ to }: Import, module: ModuleInstance, each: Each | undefined, replay: Replay): Address | undefined {
  const keys = to.keys.map((key) => (key ? keyOf(replay.value(key, module, each)) : null));
  if (!keys.every((key) => key !== undefined)) return undefined;
  const inner = moduleInstance([...module.path, ...to.block.module], [...module.keys, ...keys.slice(0, -1)]);
  return addressOf(blockOf(inner.path, "managed", to.block.type, to.block.name), inner, keys.at(-1) ?? null);
}

function checkSecrecy(block: Import, address: string, value: Value, unmarks: boolean, verdicts: Verdicts): void {
  const { kind, expression } = block.by;
  const remark = { address, at: expression.range };
  if (value.deepMarks & SENSITIVE) {
    const message = `The ${kind} of this import is sensitive. Engines store it in clear, and some crash on it.`;
    verdicts.found("sensitive-identity", message, remark);
  } else if (unmarks) {
    const message = `The ${kind} of this import goes through nonsensitive(). Make sure that it is no secret.`;
    verdicts.found("sensitive-identity", message, { ...remark, atMost: "warn" });
  } else if (!value.whollyKnown) {
    verdicts.unchecked("sensitive-identity", `The plan does not tell where the ${kind} for ${address} comes from.`);
  }
}

/** The addresses that import blocks aim at, and where each is written. It checks their ids on the way. */
function declaredTargets({ configuration, subject }: Evidence, verdicts: Verdicts): Map<string, Range> {
  const targets = new Map<string, Range>();
  if (!configuration) return targets;
  const { outline, replay } = configuration;
  const inspect = (block: Import, module: ModuleInstance): void => {
    const { forEach, by, to, at } = block;
    const unmarks = [by.expression, ...(forEach ? [forEach] : [])].some((one) =>
      replay.calls("nonsensitive", one, module),
    );
    const elements = forEach ? elementsOf(replay.value(forEach, module)) : [undefined];
    for (const each of elements ?? [undefined]) {
      const target = elements && targetOf(block, module, each, replay);
      if (target) targets.set(target.id, at);
      else if (!subject.contract) {
        const reason = `The plan does not tell which instances of ${to.block.id} are imported. Use -imports.`;
        for (const rule of ["import-missing", "import-creates"] as const) verdicts.unchecked(rule, reason);
      }
      checkSecrecy(block, target?.id ?? to.block.id, replay.value(by.expression, module, each), unmarks, verdicts);
    }
  };
  for (const { path, imports } of outline.modules.values()) {
    for (const module of imports.length > 0 ? instancesOf(path, subject) : []) {
      for (const block of imports) inspect(block, module);
    }
  }
  return targets;
}

/** An entry without a key stands for each instance that the plan knows, and for itself if there is none. */
function listedTargets({ lists, subject }: Evidence): string[] {
  const known = [
    ...subject.changes.flatMap(({ address, previous }) => (previous ? [address, previous] : address)),
    ...subject.prior.map(({ address }) => address),
  ];
  return lists.imports.flatMap(({ text, matches }) => {
    const found = known.filter(matches).map(({ id }) => id);
    return found.length > 0 ? found : text;
  });
}

export const importRules: Rule = (evidence, verdicts) => {
  const { subject, mode, lists } = evidence;
  noteUnread(
    evidence,
    subject.contract ? ["sensitive-identity"] : ["import-missing", "import-creates", "sensitive-identity"],
    verdicts,
  );
  const declared = declaredTargets(evidence, verdicts);
  if (mode === "refresh-only" && subject.complete === undefined && declared.size + lists.imports.length > 0) {
    verdicts.unchecked(
      "import-missing",
      "The plan is taken to be refresh-only, but its targets may have matched nothing.",
    );
  }
  if (mode !== "normal") return;

  const current = subject.changes.filter(({ deposed }) => !deposed);
  const changeAt = new Map<string, SubjectChange>(current.map((change) => [change.address.id, change]));
  const managed = new Set([
    ...subject.prior.filter(({ deposed }) => !deposed).map(({ address }) => address.id),
    ...current.flatMap(({ previous }) => previous?.id ?? []),
  ]);
  const targets = new Set([
    ...declared.keys(),
    ...listedTargets(evidence),
    ...(subject.contract?.imports.map(({ to }) => to.id) ?? []),
    ...current.filter(({ importing }) => importing).map(({ address }) => address.id),
  ]);
  for (const address of targets) {
    const change = changeAt.get(address);
    const remark = { address, at: declared.get(address) };
    if (change?.importing && change.actions.includes("create")) {
      const message = "The object is imported and then replaced, which destroys it. Make the configuration match it.";
      verdicts.found("import-creates", message, remark);
    } else if (change?.actions.join() === "create") {
      verdicts.found("import-missing", "The plan does not import this object.", remark);
      verdicts.found("import-creates", "The plan creates an object that exists and was to be imported.", remark);
    } else if (!change && !managed.has(address)) {
      if (subject.errored) verdicts.unchecked("import-missing", `The plan failed before it reached ${address}.`);
      else verdicts.found("import-missing", "This address is neither in the plan nor in the state.", remark);
    }
  }
};
