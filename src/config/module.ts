import type { Block, Mode, ModulePath } from "../addresses/address.ts";
import type { Pattern } from "../addresses/pattern.ts";
import type { ProviderSource } from "../addresses/provider.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Constraint } from "../language/type-constraint.ts";
import type { Attribute, Body, Expression, Traversal } from "../syntax/tree.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";

/** `at` is the block's header. */
type Declared = { readonly at: Range };

export type Condition = Declared & { readonly condition: Expression; readonly message: Expression };

export type Variable = Declared & {
  readonly name: string;
  readonly constraint: Constraint;
  /** Whether text from `-var` or the environment is a string, or an expression to parse. */
  readonly takesLiteralText: boolean;
  readonly default: Value | undefined;
  readonly description: string | undefined;
  readonly deprecated: string | undefined;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly nullable: boolean;
  readonly validations: readonly Condition[];
};

export type Output = Declared & {
  readonly name: string;
  readonly value: Expression;
  readonly constraint: Constraint | undefined;
  readonly description: string | undefined;
  readonly deprecated: string | undefined;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly dependsOn: readonly Traversal[];
  readonly preconditions: readonly Condition[];
};

/** How a block has more or fewer instances than one. */
export type Repetition = { readonly kind: "count" | "for_each" | "enabled"; readonly expression: Expression };

/** A provider configuration by its name in one module: `aws`, `aws.west` or `aws.region[each.key]`. */
export type LocalProvider = Declared & {
  readonly name: string;
  readonly alias: string | undefined;
  readonly key: Expression | undefined;
};

export type Provisioner = Declared & {
  readonly type: "local-exec";
  readonly when: "create" | "destroy";
  readonly continuesOnFailure: boolean;
  readonly body: Body;
};

export type Lifecycle = {
  readonly createBeforeDestroy: boolean;
  readonly preventDestroy: boolean;
  readonly ignoreChanges: "all" | readonly { readonly path: Path; readonly at: Range }[];
  readonly replaceTriggeredBy: readonly Expression[];
  readonly preconditions: readonly Condition[];
  readonly postconditions: readonly Condition[];
};

export type Resource = Declared & {
  readonly mode: Mode;
  readonly type: string;
  readonly name: string;
  /** What is left for the provider's schema. */
  readonly body: Body;
  readonly repetition: Repetition | undefined;
  /** Implied by the type when the block names none. */
  readonly provider: LocalProvider;
  readonly dependsOn: readonly Traversal[];
  readonly lifecycle: Lifecycle;
  readonly provisioners: readonly Provisioner[];
  /** The `check` block that a data source is nested in. */
  readonly check: string | undefined;
};

export type ModuleCall = Declared & {
  readonly name: string;
  readonly source: Expression;
  readonly version: Expression | undefined;
  readonly inputs: ReadonlyMap<string, Attribute>;
  readonly repetition: Repetition | undefined;
  readonly providers: readonly { readonly inChild: LocalProvider; readonly inParent: LocalProvider }[] | undefined;
  readonly dependsOn: readonly Traversal[];
};

export type ProviderBlock = Declared & {
  readonly name: string;
  readonly alias: string | undefined;
  readonly version: VersionRequirement | undefined;
  readonly forEach: Expression | undefined;
  readonly body: Body;
};

export type VersionRequirement = Declared & { readonly constraint: string };

export type RequiredProvider = Declared & {
  readonly source: ProviderSource;
  readonly version: VersionRequirement | undefined;
  readonly aliases: readonly string[];
};

export type Backend = Declared & { readonly type: string; readonly body: Body };

export type Check = Declared & { readonly name: string; readonly assertions: readonly Condition[] };

export type Moved = Declared & { readonly from: Pattern; readonly to: Pattern };

export type Removed = Declared & {
  readonly from: Pattern;
  readonly destroy: boolean;
  readonly provisioners: readonly Provisioner[];
};

export type Import = Declared & {
  /** The block, relative to this module, and an expression for the key at each call and at the resource. */
  readonly to: Declared & { readonly block: Block; readonly keys: readonly (Expression | undefined)[] };
  readonly by: { readonly kind: "id" | "identity"; readonly expression: Expression };
  readonly forEach: Expression | undefined;
  readonly provider: LocalProvider | undefined;
};

/** What the files of one directory declare, after override files have been merged in. */
export type Module = {
  readonly variables: ReadonlyMap<string, Variable>;
  readonly locals: ReadonlyMap<string, Attribute>;
  readonly outputs: ReadonlyMap<string, Output>;
  /** By `localName`. */
  readonly resources: ReadonlyMap<string, Resource>;
  readonly calls: ReadonlyMap<string, ModuleCall>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, ProviderBlock>;
  readonly providerMeta: ReadonlyMap<string, Body>;
  readonly requiredProviders: ReadonlyMap<string, RequiredProvider>;
  readonly backend: Backend | undefined;
  readonly checks: ReadonlyMap<string, Check>;
  readonly moved: readonly Moved[];
  readonly removed: readonly Removed[];
  readonly imports: readonly Import[];
};

/** A module at its place in the tree of calls. */
export type ModuleTree = {
  readonly path: ModulePath;
  /** Relative to the working directory, as `path.module` gives it. */
  readonly directory: string;
  readonly module: Module;
  readonly caller: { readonly parent: ModuleTree; readonly call: ModuleCall; readonly source: string } | undefined;
  readonly children: ReadonlyMap<string, ModuleTree>;
};
