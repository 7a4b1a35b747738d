// Builds the engine's reference graph for modules that were read leniently. Provider configurations are left out, and
// a module that is not installed counts as empty.

import { present } from "../base/diagnostic.ts";
import type { ModulePath } from "../language/addresses/address.ts";
import { modulePathId } from "../language/addresses/address.ts";
import type { SyntaxBlock } from "../language/syntax/tree.ts";
import { impliedProviderName } from "./blocks/resource.ts";
import type { Module, ModuleTree, Resource } from "./module.ts";
import type { ReferenceGraph } from "./node.ts";
import type { ModuleOutline } from "./outline.ts";
import { repetitionIn, setsCreateBeforeDestroy } from "./outline.ts";
import type { OutlineTree } from "./outline-tree.ts";
import { RESOURCE_MODES } from "./read-module.ts";
import { buildReferenceGraph } from "./reference-graph.ts";

const EMPTY_MODULE: Module = {
  encryption: [],
  variables: new Map(),
  locals: new Map(),
  outputs: new Map(),
  resources: new Map(),
  actions: new Map(),
  calls: new Map(),
  providers: new Map(),
  providerMeta: new Map(),
  requiredProviders: new Map(),
  backend: undefined,
  checks: new Map(),
  moved: [],
  removed: [],
  imports: [],
};

/** The whole block counts as the body, so the references in `depends_on`, `lifecycle` and provisioners make edges too. */
function resourceOf(block: SyntaxBlock): Resource {
  const {
    labels: [type = "", name = ""],
    body,
    header: at,
  } = block;
  const [, mode] = present(
    RESOURCE_MODES.find(([blockType]) => blockType === block.type),
    "the block's mode",
  );
  return {
    mode,
    type,
    name,
    at,
    body,
    repetition: repetitionIn(block),
    provider: { name: impliedProviderName(type), alias: undefined, key: undefined, at },
    dependsOn: [],
    lifecycle: {
      createBeforeDestroy: setsCreateBeforeDestroy(block),
      preventDestroy: false,
      skipDestroy: false,
      ignoreChanges: [],
      replaceTriggeredBy: [],
      preconditions: [],
      postconditions: [],
      actionTriggers: [],
    },
    provisioners: [],
    connection: undefined,
    check: undefined,
  };
}

const moduleOf = ({ variables, locals, outputs, calls, resources }: ModuleOutline): Module => ({
  ...EMPTY_MODULE,
  variables,
  locals,
  outputs,
  calls: new Map(Array.from(calls, ([name, call]) => [name, { ...call, providers: undefined }])),
  resources: new Map(Array.from(resources, ([name, block]) => [name, resourceOf(block)])),
});

/** A reference that names nothing makes no edge. A cycle is a failure, as it is in every engine. */
export function referenceGraphOf({ modules }: OutlineTree): ReferenceGraph {
  const trees = new Map<string, ModuleTree>();
  const add = (path: ModulePath, caller: ModuleTree["caller"]): ModuleTree => {
    const placed = modules.get(modulePathId(path));
    const children = new Map<string, ModuleTree>();
    const module = placed ? moduleOf(placed.module) : EMPTY_MODULE;
    const tree = { path, directory: placed?.directory ?? "", module, caller, children };
    trees.set(modulePathId(path), tree);
    for (const [name, call] of module.calls)
      children.set(name, add([...path, name], { parent: tree, call, source: "" }));
    return tree;
  };
  return buildReferenceGraph({ root: add([], undefined), trees, files: [] }, { keepsInvalidReferences: true });
}
