import { type Address, ancestorAt, type ModuleInstance, rootInstance } from "../../addresses/address.ts";
import type { WritableJson } from "../../values/json.ts";
import { compareText } from "../../values/text.ts";
import { unlessEmpty } from "./values.ts";

export type Placed = { readonly address: Address; readonly json: WritableJson };

/** The fields that name a resource instance, after its address. */
export const nameFields = ({ block, key }: Address) => ({
  mode: block.mode,
  type: block.type,
  name: block.name,
  index: key ?? undefined,
});

type Node = { readonly id: string; readonly resources: WritableJson[]; readonly children: Node[] };

/** Nests resources under their module instances, as `root_module` has them. */
export function moduleTreeJson(resources: readonly Placed[]): WritableJson {
  const nodes = new Map<string, Node>();
  const nodeOf = (module: ModuleInstance): Node => {
    let node = nodes.get(module.id);
    if (!node) {
      node = { id: module.id, resources: [], children: [] };
      nodes.set(module.id, node);
      if (module.path.length > 0) nodeOf(ancestorAt(module, module.path.length - 1)).children.push(node);
    }
    return node;
  };
  for (const { address, json } of resources) nodeOf(address.module).resources.push(json);

  const write = ({ id, resources, children }: Node): WritableJson => ({
    resources: unlessEmpty(resources),
    address: id || undefined,
    child_modules: unlessEmpty(children.sort((a, b) => compareText(a.id, b.id)).map(write)),
  });
  return write(nodeOf(rootInstance));
}
