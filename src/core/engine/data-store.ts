import { Problems } from "../../base/diagnostic.ts";
import type { ModuleTree, Resource } from "../../config/module.ts";
import { readPartOfBody } from "../../language/syntax/body.ts";
import type { BodyShape } from "../../language/syntax/tree.ts";
import { objectsOf, type State, type StoredObject } from "../../state/state.ts";

const SHAPE: BodyShape = {
  blocks: new Map([
    ["store", []],
    ["dynamic", ["type"]],
  ]),
};

/** A block that cannot be read counts, so that validation reports what is wrong with it. */
const declaresStore = ({ type, body }: Resource): boolean =>
  type === "terraform_data" && new Problems().attempt(() => readPartOfBody(body, SHAPE).blocks.length) !== 0;

const holdsStore = ({ attributes }: StoredObject): boolean =>
  attributes.includes('"store":{') && Boolean(JSON.parse(attributes).store);

/**
 * Whether any `terraform_data` has a `store` block. Only then does the type get that attribute, so that all other roots
 * keep the objects, plans and states that OpenTofu and Terraform before 1.16 give them.
 */
export function usesDataStore(trees: ReadonlyMap<string, ModuleTree>, state: State | undefined): boolean {
  for (const { module } of trees.values()) if ([...module.resources.values()].some(declaresStore)) return true;
  for (const instance of state?.instances.values() ?? [])
    if (instance.address.block.type === "terraform_data" && objectsOf(instance).some(holdsStore)) return true;
  return false;
}
