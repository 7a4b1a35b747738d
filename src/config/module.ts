import type { Range } from "../base/source.ts";
import type { Block, Mode, ModulePath } from "../language/addresses/address.ts";
import type { Pattern } from "../language/addresses/pattern.ts";
import type { ProviderSource } from "../language/addresses/provider.ts";
import type { TypeConstraint } from "../language/evaluation/type-constraint.ts";
import type { Attribute, Body, Expression, Traversal } from "../language/syntax/tree.ts";
import type { Path } from "../language/values/path.ts";
import type { Value } from "../language/values/value.ts";

/** `at` is the block's header. */
type Located = { readonly at: Range };

export type Condition = Located & { readonly condition: Expression; readonly message: Expression };

export type Variable = Located & {
  readonly name: string;
  readonly constraint: TypeConstraint;
  /** Whether text from `-var` or the environment is a string, or an expression to parse. */
  readonly takesLiteralText: boolean;
  readonly default: Value | undefined;
  /** The default as it is written, which may be in an override file. */
  readonly writtenDefault?: Expression | undefined;
  readonly description: string | undefined;
  readonly deprecated: string | undefined;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly nullable: boolean;
  /** `const = true`: the value may not come from a resource. */
  readonly constant: boolean;
  readonly validations: readonly Condition[];
};

export type OutputBlock = Located & {
  readonly name: string;
  readonly value: Expression;
  readonly constraint: TypeConstraint | undefined;
  readonly description: string | undefined;
  readonly deprecated: string | undefined;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly dependsOn: readonly Traversal[];
  readonly preconditions: readonly Condition[];
};

/** How a block has more or fewer instances than one. */
export type Repetition = { readonly kind: "count" | "for_each" | "enabled"; readonly expression: Expression };

/** Whether references to the block need an index or a key. */
export const hasInstanceKeys = (
  repetition: Repetition | undefined,
): repetition is Repetition & { readonly kind: "count" | "for_each" } =>
  repetition !== undefined && repetition.kind !== "enabled";

/** A provider configuration by its name in one module: `aws`, `aws.west` or `aws.region[each.key]`. */
export type LocalProvider = Located & {
  readonly name: string;
  readonly alias: string | undefined;
  readonly key: Expression | undefined;
};

export type Provisioner = Located & {
  readonly type: string;
  readonly when: "create" | "destroy";
  readonly continuesOnFailure: boolean;
  readonly body: Body;
  /** Its own `connection` block, laid over that of its resource. */
  readonly connection: Body | undefined;
};

export const TRIGGER_EVENTS = ["before_create", "after_create", "before_update", "after_update"] as const;
export type TriggerEvent = (typeof TRIGGER_EVENTS)[number];

export const isBefore = (event: TriggerEvent): boolean => event.startsWith("before");

/** An element of a trigger's `actions`. `name` is the action's `localName`. */
export type ActionReference = Located & { readonly name: string; readonly key: Expression | undefined };

export type ActionTrigger = Located & {
  readonly events: readonly TriggerEvent[];
  readonly actions: readonly ActionReference[];
  readonly condition: Expression | undefined;
};

export type ActionBlock = Located & {
  readonly type: string;
  readonly name: string;
  /** Its `config` block, which the provider's schema describes. */
  readonly body: Body;
  readonly repetition: Repetition | undefined;
  readonly provider: LocalProvider;
};

export type Lifecycle = {
  readonly createBeforeDestroy: boolean;
  readonly preventDestroy: boolean;
  /** `destroy = false`: its objects are forgotten where they would be deleted. */
  readonly skipDestroy: boolean;
  readonly ignoreChanges: "all" | readonly { readonly path: Path; readonly at: Range }[];
  readonly replaceTriggeredBy: readonly Expression[];
  readonly preconditions: readonly Condition[];
  readonly postconditions: readonly Condition[];
  readonly actionTriggers: readonly ActionTrigger[];
};

export type Resource = Located & {
  readonly mode: Mode;
  readonly type: string;
  readonly name: string;
  /** The arguments and blocks other than meta-arguments, which the provider's schema describes. */
  readonly body: Body;
  readonly repetition: Repetition | undefined;
  /** Implied by the type when the block names none. */
  readonly provider: LocalProvider;
  readonly dependsOn: readonly Traversal[];
  readonly lifecycle: Lifecycle;
  readonly provisioners: readonly Provisioner[];
  /** The resource's own `connection` block. Its references order the run even if no provisioner uses it. */
  readonly connection: Body | undefined;
  /** The `check` block that a data source is nested in. */
  readonly check: string | undefined;
};

export type ModuleCall = Located & {
  readonly name: string;
  readonly source: Expression;
  readonly version: Expression | undefined;
  readonly inputs: ReadonlyMap<string, Attribute>;
  readonly repetition: Repetition | undefined;
  readonly providers: readonly { readonly inChild: LocalProvider; readonly inParent: LocalProvider }[] | undefined;
  readonly dependsOn: readonly Traversal[];
};

export type ProviderBlock = Located & {
  readonly name: string;
  readonly alias: string | undefined;
  readonly version: VersionRequirement | undefined;
  readonly forEach: Expression | undefined;
  readonly body: Body;
};

export type VersionRequirement = Located & { readonly constraint: string };

export type RequiredProvider = Located & {
  readonly source: ProviderSource;
  /** Whether `source` was written with its host. */
  readonly namesHost: boolean;
  readonly version: VersionRequirement | undefined;
  readonly aliases: readonly string[];
};

type BackendBlock = Located & { readonly type: string; readonly body: Body };

export type CheckBlock = Located & { readonly name: string; readonly assertions: readonly Condition[] };

export type MovedBlock = Located & { readonly from: Pattern; readonly to: Pattern };

export type RemovedBlock = Located & {
  readonly from: Pattern;
  readonly destroy: boolean;
  readonly provisioners: readonly Provisioner[];
};

export type ImportBlock = Located & {
  /** The block, relative to this module, and an expression for the key at each call and at the resource. */
  readonly to: Located & { readonly block: Block; readonly keys: readonly (Expression | undefined)[] };
  readonly by: { readonly kind: "id" | "identity"; readonly expression: Expression };
  readonly forEach: Expression | undefined;
  readonly provider: LocalProvider | undefined;
};

/** What the files of one directory declare, after override files have been merged in. */
export type Module = {
  readonly variables: ReadonlyMap<string, Variable>;
  readonly locals: ReadonlyMap<string, Attribute>;
  readonly outputs: ReadonlyMap<string, OutputBlock>;
  /** By `localName`. */
  readonly resources: ReadonlyMap<string, Resource>;
  /** By `type.name`. */
  readonly actions: ReadonlyMap<string, ActionBlock>;
  readonly calls: ReadonlyMap<string, ModuleCall>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, ProviderBlock>;
  readonly providerMeta: ReadonlyMap<string, Body>;
  readonly requiredProviders: ReadonlyMap<string, RequiredProvider>;
  /** A `cloud` block is the backend of that type. */
  readonly backend: BackendBlock | undefined;
  /** The `encryption` block, and then those of override files. */
  readonly encryption: readonly Body[];
  readonly checks: ReadonlyMap<string, CheckBlock>;
  readonly moved: readonly MovedBlock[];
  readonly removed: readonly RemovedBlock[];
  readonly imports: readonly ImportBlock[];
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
