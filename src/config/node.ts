import type { Block } from "../addresses/address.ts";
import type { ProviderRef } from "../addresses/provider.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Attribute, Traversal } from "../syntax/tree.ts";
import type { Check, Import, ModuleCall, ModuleTree, Output, ProviderBlock, Resource, Variable } from "./module.ts";
import type { ResolvedProvider } from "./providers.ts";

export type Edge = {
  readonly to: Node;
  /**
   * `value`: needed to evaluate this node. `provider`: its provider's configuration. `depends_on`: listed there.
   * `order`: must come first, but is not read at apply.
   */
  readonly kind: "value" | "provider" | "depends_on" | "order";
  /** The reference that made the edge, if one did. */
  readonly traversal: Traversal | undefined;
  /** The depth of the outermost module that the edge passes through. It stays inside one instance of that module. */
  readonly shared: number;
};

/** One vertex of the reference graph. It stands for its instances in all instances of the module `tree`. */
export type Node = {
  /** Its address without keys, such as `module.app.var.size`. */
  readonly id: string;
  readonly tree: ModuleTree;
  readonly at: Range | undefined;
  readonly edges: readonly Edge[];
} & (
  | { readonly kind: "variable"; readonly variable: Variable }
  | { readonly kind: "local"; readonly local: Attribute }
  | { readonly kind: "output"; readonly output: Output }
  /** The instances of a call. Everything in `child` comes after it. */
  | { readonly kind: "expansion"; readonly call: ModuleCall; readonly child: ModuleTree }
  /** A call as a whole. It comes after everything in `child`. */
  | { readonly kind: "module"; readonly call: ModuleCall; readonly child: ModuleTree }
  | {
      readonly kind: "resource";
      readonly resource: Resource;
      readonly block: Block;
      readonly provider: ResolvedProvider;
    }
  /** `block` is absent from a default configuration that nothing declares. */
  | { readonly kind: "provider"; readonly ref: ProviderRef; readonly block: ProviderBlock | undefined }
  | { readonly kind: "check"; readonly check: Check }
  | { readonly kind: "import"; readonly import: Import; readonly block: Block }
);

export type NodeOf<Kind extends Node["kind"]> = Extract<Node, { kind: Kind }>;

export type ReferenceGraph = {
  /** Each node comes after all that it refers to. */
  readonly nodes: readonly Node[];
  /** The nodes of each module, by their names in it: `var.size`, `aws_vpc.main`, `module.app`, `module.app (expand)`. */
  readonly named: ReadonlyMap<ModuleTree, ReadonlyMap<string, Node>>;
  /** By the id of the block. */
  readonly resources: ReadonlyMap<string, NodeOf<"resource">>;
  /** By `providerBlockId`. */
  readonly providers: ReadonlyMap<string, NodeOf<"provider">>;
  /** References that name nothing. Only validation keeps them, to report them together with all else. */
  readonly mistakes: ReadonlyMap<Node, readonly Diagnostic[]>;
};

export const expansionName = (call: string): string => `module.${call} (expand)`;
