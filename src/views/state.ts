import { compareAddresses } from "../addresses/address.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import { decodeStored } from "../providers/lifecycle/stored.ts";
import type { State, StoredInstance, StoredObject } from "../state/state.ts";
import { sortedByKey } from "../values/text.ts";
import { diffBlock } from "./diff/blocks.ts";
import { type Layout, printDiff } from "./diff/print.ts";
import { escapedInState, type Secrets, secretsIn } from "./diff/secrets.ts";
import { diffValue } from "./diff/values.ts";
import { blockHeader } from "./resource-change.ts";
import type { Style } from "./style.ts";

const layoutOf = (style: Style): Layout => ({ style, symbols: false, showUnchanged: true, depth: 0, nullArrow: false });

type Printer = { readonly schemas: SchemaLookup; readonly escaped: Secrets; readonly style: Style };

function printObject(instance: StoredInstance, object: StoredObject, remark: string, printer: Printer): string {
  const { schemas, escaped, style } = printer;
  const { address, provider } = instance;
  const schema = schemas.resource(provider.source, address.block);
  const { value } = decodeStored(object, schema);
  const diff = diffBlock(
    { before: value, after: value, secrets: secretsIn([value], escaped, schema.block) },
    schema.block,
  );
  return `# ${address.id}:${remark}\n${blockHeader(address)} ${printDiff(diff, layoutOf(style))}\n`;
}

/** The current object and any deposed ones. */
export function printInstance(instance: StoredInstance, printer: Printer): string {
  const { current, deposed } = instance;
  const objects = Array.from(sortedByKey(deposed), ([key, object]) =>
    printObject(instance, object, ` (deposed object ${key})`, printer),
  );
  if (current) objects.unshift(printObject(instance, current, current.tainted ? " (tainted)" : "", printer));
  return objects.join("\n");
}

export const instancesInOrder = (state: State): StoredInstance[] =>
  [...state.instances.values()].sort((a, b) => compareAddresses(a.address, b.address));

export function printState(state: State, schemas: SchemaLookup, style: Style): string {
  if (state.instances.size === 0 && state.outputs.size === 0) {
    return state.lineage === "" ? "No state.\n" : "The state file is empty. No resources are represented.\n";
  }
  const escaped = escapedInState(state);
  const instances = instancesInOrder(state);
  const resources = instances.map((instance, at) => {
    const previous = instances[at - 1]?.address.module.id;
    const gap = previous === undefined ? "" : previous === "" && instance.address.module.id !== "" ? "\n\n" : "\n";
    return gap + printInstance(instance, { schemas, escaped, style });
  });
  const outputs = Array.from(sortedByKey(state.outputs), ([name, { value, sensitive }]) => {
    const diff = diffValue({ before: value, after: value, secrets: escaped }, value.type);
    return `${name} = ${sensitive ? "(sensitive value)" : printDiff(diff, layoutOf(style))}\n`;
  });
  return resources.join("") + (outputs.length > 0 ? `\n\nOutputs:\n\n${outputs.join("")}` : "");
}
