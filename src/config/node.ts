import type { Diagnostic } from "../base/diagnostic.ts";
import type { Range } from "../base/source.ts";
import type { Block } from "../language/addresses/address.ts";
import type { ProviderRef } from "../language/addresses/provider.ts";
import type { Attribute, Traversal } from "../language/syntax/tree.ts";
import type {
  ActionBlock,
  ActionTrigger,
  CheckBlock,
  ImportBlock,
  ModuleCall,
  ModuleTree,
  OutputBlock,
  ProviderBlock,
  Resource,
  Variable,
} from "./module.ts";
import type { ResolvedProvider } from "./providers.ts";

export type Edge = {
  readonly to: GraphNode;
  /**
   * `value`: needed to evaluate this node. `provider`: its provider's configuration. `depends_on`: listed there.
   * `order`: must come first, but is not read at apply.
   */
  readonly kind: "value" | "provider" | "depends_on" | "order";
  /** The reference that made the edge, if one did. */
  readonly traversal: Traversal | undefined;
  /** The depth of the outermost module that the edge passes through. It stays inside one instance of that module. */
  readonly sharedDepth: number;
};

/** One vertex of the reference graph. It stands for its instances in all instances of the module `tree`. */
export type GraphNode = {
  /** Its address without keys, such as `module.app.var.size`. */
  readonly id: string;
  readonly tree: ModuleTree;
  readonly at: Range | undefined;
  readonly edges: readonly Edge[];
} & (
  | { readonly kind: "variable"; readonly variable: Variable }
  | { readonly kind: "local"; readonly local: Attribute }
  | { readonly kind: "output"; readonly output: OutputBlock }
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
  | {
      readonly kind: "action";
      readonly action: ActionBlock;
      readonly block: Block;
      readonly provider: ResolvedProvider;
    }
  /** One `action_trigger` of the resource `owner`, which has `index` others before it. */
  | { readonly kind: "trigger"; readonly trigger: ActionTrigger; readonly owner: Block; readonly index: number }
  /** `block` is absent from a default configuration that nothing declares. */
  | { readonly kind: "provider"; readonly ref: ProviderRef; readonly block: ProviderBlock | undefined }
  | { readonly kind: "check"; readonly check: CheckBlock }
  | { readonly kind: "import"; readonly import: ImportBlock; readonly block: Block }
);

export type NodeOf<Kind extends GraphNode["kind"]> = Extract<GraphNode, { kind: Kind }>;

export type ReferenceGraph = {
  /** Each node comes after all that it refers to. */
  readonly nodes: readonly GraphNode[];
  /** The nodes of each module, by their names in it: `var.size`, `aws_vpc.main`, `module.app`, `module.app (expand)`. */
  readonly named: ReadonlyMap<ModuleTree, ReadonlyMap<string, GraphNode>>;
  /** By the id of the block. */
  readonly resources: ReadonlyMap<string, NodeOf<"resource">>;
  readonly actions: ReadonlyMap<string, NodeOf<"action">>;
  /** By the id of their resource's block, in the order in which they are written. */
  readonly triggers: ReadonlyMap<string, readonly NodeOf<"trigger">[]>;
  /** The triggers that would run before their resource, and yet need it. As in Terraform, that counts once they fire. */
  readonly circularTriggers: ReadonlySet<GraphNode>;
  /** By `providerBlockId`. */
  readonly providers: ReadonlyMap<string, NodeOf<"provider">>;
  /** Those that no resource or action uses. As in Terraform, one is evaluated only if a stored object needs it. */
  readonly unusedProviders: ReadonlySet<GraphNode | undefined>;
  /** The errors of references that do not resolve. Only validation keeps them, to report them with its other errors. */
  readonly invalidReferences: ReadonlyMap<GraphNode, readonly Diagnostic[]>;
  /** Each reference in the content of a `dynamic` block, with the errors that it causes if the block has elements. */
  readonly dynamicReferences: ReadonlyMap<Traversal, readonly Diagnostic[]>;
};

export const expansionName = (call: string): string => `module.${call} (expand)`;
