import { type Address, addressOf, moduleInstance } from "../addresses/address.ts";
import type { Node, NodeOf } from "../config/node.ts";
import { ignoreChanges } from "../providers/rules/ignore-changes.ts";
import { withoutWriteOnly } from "../providers/rules/objects.ts";
import { decodeBody } from "../scope/decode.ts";
import { type Frame, idIn } from "../scope/frame.ts";
import { type Instance, ignoredBy } from "../scope/instance.ts";
import type { Scope } from "../scope/scope.ts";
import { lookupScope, storedValue, unknownObject } from "../scope/stored-values.ts";
import { identical } from "../values/equality.ts";
import { partAt } from "../values/path.ts";
import { nullValue, reveal, unknownValue, type Value } from "../values/value.ts";
import { expandImport } from "./imports.ts";
import type { Planning } from "./planning.ts";

/** Whether a stored value has all that is configured. What is unset says nothing, as only a provider knows its defaults. */
function agrees(config: Value, stored: Value): boolean {
  if (config.kind === "null") return true;
  if (config.kind === "sequence") {
    const items = stored.kind === "sequence" ? stored.items : [];
    const fits = (item: Value, index: number): boolean =>
      config.type.kind === "set"
        ? items.some((other) => agrees(item, other))
        : agrees(item, items[index] ?? nullValue());
    return items.length === config.items.length && config.items.every(fits);
  }
  if (config.kind !== "mapping") return config.kind !== "unknown" && identical(config, stored);
  let fits = (stored.kind === "mapping" ? stored.entries.size : 0) === config.entries.size;
  config.entries.forEach((part, key) => {
    fits &&= part.kind === "null" || agrees(part, partAt(stored, key) ?? nullValue());
  });
  return fits;
}

async function differsFrom(scope: Scope, instance: Instance, stored: Value): Promise<boolean> {
  const { node } = instance;
  const { block } = scope.run.providers.resource(node.provider.ref.source, node.block);
  const written = await scope.evaluate(instance, (context) => decodeBody(node.resource.body, block, context));
  return !agrees(
    withoutWriteOnly(block, ignoreChanges(block, reveal(stored), reveal(written), ignoredBy(node))),
    stored,
  );
}

/** The managed instances that are declared but not selected, and whether each differs from its stored object. */
export type Survey = {
  readonly skipped: ReadonlyMap<string, { address: Address; differs: boolean }>;
  readonly whole: boolean;
};

/**
 * Looks at what the plan did not come to, with the planned and stored objects and without asking any provider about
 * an object. It is there to explain, so what fails here fails in silence.
 */
export async function survey({ scope: planned, book, choice, imports, request }: Planning): Promise<Survey> {
  const run = { ...planned.run, warn: () => {} };
  const skipped = new Map<string, { address: Address; differs: boolean }>();
  const accountedFor = new Set<NodeOf<"import">>();

  const find = async (instance: Instance): Promise<Value> => {
    const { address } = instance;
    planned.checks.leaveOut(instance.node, address.id);
    const stored = book.leftOut.get(address.id) ?? storedValue(run, book.prior, address);
    if (address.block.mode === "managed" && !choice.has(address) && request.mode === "normal") {
      const entry = { address, differs: true };
      skipped.set(address.id, entry);
      const object = book.prior.get(address.id)?.current;
      await scope.attempt(async () => {
        entry.differs =
          !object || object.tainted || (stored !== undefined && (await differsFrom(scope, instance, stored)));
      });
    }
    return (request.mode === "normal" && book.changeAt(address)?.after) || stored || unknownObject(run, instance);
  };

  const outcomeOf = ({ id }: Address) =>
    request.mode !== "normal" ? "ignored-by-mode" : book.stored.get(id)?.current ? "already-managed" : "not-selected";
  const account = async (node: NodeOf<"import">, frame: Frame): Promise<void> => {
    const id = idIn(frame, node);
    if (!planned.expansions.has(id)) {
      for (const wanted of await expandImport(scope, node, frame)) imports.add(wanted, outcomeOf(wanted.to));
      const keys = scope.expansions.get(id);
      if (!keys) return;
      planned.expansions.set(id, keys);
    }
    accountedFor.add(node);
  };

  const visit = async (node: Node, frame: Frame): Promise<void> => {
    if (node.kind === "import") await account(node, frame);
    else if (node.kind !== "resource") planned.checks.leaveOut(node, idIn(frame, node));
  };
  const scope: Scope = lookupScope(run, find, { visit });
  const isWanted = (node: Node): boolean =>
    node.kind === "import" ||
    (request.mode === "normal" && (node.kind === "resource" || planned.checks.isReached(node)));
  const nodes = run.configuration.graph.nodes.filter(isWanted);
  await scope.ensureEverywhere(nodes);

  // An import whose elements cannot be worked out without what was left out is listed by its block.
  for (const node of nodes) {
    if (node.kind !== "import" || accountedFor.has(node)) continue;
    const to = addressOf(node.block, moduleInstance(node.block.module, []), null);
    imports.addUnexpanded(
      { node, to, by: unknownValue() },
      request.mode === "normal" ? "not-selected" : "ignored-by-mode",
    );
  }
  return { skipped, whole: scope.errors.length === 0 };
}
