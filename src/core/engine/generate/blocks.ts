import { providerKey } from "../../../config/blocks/provider.ts";
import { impliedProviderName } from "../../../config/blocks/resource.ts";
import type { Module } from "../../../config/module.ts";
import { formatKey } from "../../../language/addresses/address.ts";
import { formatSource } from "../../../language/syntax/format.ts";
import { quoteHcl } from "../../../language/syntax/quote.ts";
import { hideKeys } from "../../../secrets/instance-keys.ts";
import type { State } from "../../../state/state.ts";
import type { ImportedObject } from "../../planner/direct-import.ts";
import type { Run } from "../../scope/run.ts";
import { storedValue } from "../../scope/stored-values.ts";
import { type Argument, isSecret, itemsOf, linesOf } from "./draft.ts";
import { fitToProvider, literalIn } from "./fit.ts";
import { type Referable, References } from "./references.ts";

/** The stored objects that a block in the root module can name. */
const storedReferables = (run: Run, { instances, notes }: State): Referable[] =>
  [...instances.values()].flatMap(({ address }) => {
    const { block, id } = address;
    const isNamed =
      block.mode === "managed" && block.module.length === 0 && run.configuration.graph.resources.has(block.id);
    const value = isNamed && hideKeys(id, notes.secretKeys) === id ? storedValue(run, instances, address) : undefined;
    return value ? { address, value } : [];
  });

export type ObjectToWrite = Omit<ImportedObject, "instance">;

function resourceText(
  { requiredProviders }: Module,
  { address: { block }, provider: { source, alias, key } }: ObjectToWrite,
  lines: readonly string[],
): string {
  const [name = source.type] = [...requiredProviders].find(([, one]) => one.source.id === source.id) ?? [];
  const isImplied = alias === undefined && impliedProviderName(block.type) === name;
  const provider = isImplied ? [] : [`provider = ${providerKey({ name, alias })}${formatKey(key ?? null)}`];
  const text = [`resource ${quoteHcl(block.type)} ${quoteHcl(block.name)} {`, ...provider, ...lines, "}"].join("\n");
  return formatSource({ name: "generated.tf", text }).trimEnd();
}

/** A resource block for each imported object, by its address. None holds a sensitive value. */
export async function generateBlocks(
  run: Run,
  state: State,
  imported: readonly ObjectToWrite[],
): Promise<Map<string, string>> {
  const drafts = await Promise.all(
    imported.map(async (one) => {
      const items = itemsOf(one.object.value, one.client.schema.block);
      return { one, items, fit: await run.limit(() => fitToProvider(one, items, run.workspaceContext.host)) };
    }),
  );
  const objects = imported.map(({ address, object }) => ({ address, value: object.value }));
  const references = new References([...objects, ...storedReferables(run, state)]);
  return new Map(
    drafts.map(({ one, items, fit }) => {
      const textOf = (argument: Argument): string =>
        isSecret(argument)
          ? "null # sensitive"
          : (references.expressionFor(one.address, argument) ?? literalIn(fit, argument));
      return [
        one.address.id,
        resourceText(
          run.configuration.root.module,
          one,
          linesOf(items, (item) => !fit.left.has(item), textOf),
        ),
      ];
    }),
  );
}
