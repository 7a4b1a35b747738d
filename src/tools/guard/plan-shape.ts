// The parts of a plan's JSON that guard reads. Any engine and release may have written it, so nearly all are optional.
// The names of the members are held to the types in formats/.
import * as v from "valibot";
import type { ActionInvocationJson, ChangeJson, PlanJson, ResourceChangeJson } from "../../formats/plan.ts";
import type { ModuleCallJson, ModuleConfigJson, ResourceConfigJson } from "../../formats/plan-configuration.ts";
import type { PlanExtensionJson } from "../../formats/plan-extension.ts";
import {
  anything,
  flag,
  list,
  object,
  read,
  record,
  type Shape,
  type ShapeMismatch,
  text,
} from "../../formats/shape.ts";
import type { ModuleValuesJson, ResourceValuesJson } from "../../formats/state.ts";
import type { Json } from "../../language/values/json.ts";

type MembersOf<Format> = { readonly [Name in keyof Format]?: Shape<unknown> };

const change = object({
  actions: list(text),
  before: anything,
  after: anything,
  after_unknown: anything,
  before_sensitive: anything,
  after_sensitive: anything,
  importing: anything,
} satisfies MembersOf<ChangeJson<unknown>>);

const resourceChange = object({
  address: text,
  previous_address: v.optional(text),
  deposed: v.optional(text),
  action_reason: v.optional(text),
  change,
} satisfies MembersOf<ResourceChangeJson>);

const invocation = object({
  address: text,
  config_values: anything,
  config_sensitive: anything,
  config_unknown: anything,
  lifecycle_action_trigger: v.optional(
    object({
      triggering_resource_address: text,
      action_trigger_event: text,
      action_trigger_block_index: anything,
      actions_list_index: anything,
    }),
  ),
} satisfies MembersOf<ActionInvocationJson>);

const resourceValues = object({
  address: text,
  deposed_key: v.optional(text),
  tainted: v.optional(flag, false),
  values: anything,
  sensitive_values: anything,
} satisfies MembersOf<ResourceValuesJson>);

export type ModuleValuesRead = { resources: v.InferOutput<typeof resourceValues>[]; child_modules: ModuleValuesRead[] };

const moduleValues: Shape<ModuleValuesRead> = object({
  resources: list(resourceValues),
  child_modules: list(v.lazy(() => moduleValues)),
} satisfies MembersOf<ModuleValuesJson>);

const repetition = { count_expression: anything, for_each_expression: anything, enabled_expression: anything };

export type RepetitionRead = { [Name in keyof typeof repetition]?: Json };

export type ModuleConfigRead = {
  resources: (RepetitionRead & { address: string; mode?: Json })[];
  module_calls: Map<string, RepetitionRead & { module: ModuleConfigRead }>;
  variables: Map<string, { sensitive?: Json }>;
};

const moduleConfig: Shape<ModuleConfigRead> = object({
  resources: list(object({ address: text, mode: anything, ...repetition } satisfies MembersOf<ResourceConfigJson>)),
  module_calls: record(
    object({ module: v.lazy(() => moduleConfig), ...repetition } satisfies MembersOf<ModuleCallJson>),
  ),
  variables: record(object({ sensitive: anything })),
} satisfies MembersOf<ModuleConfigJson>);

const extension = object({
  mode: text,
  incident: v.optional(text),
  not_read: object({ addresses: list(text) }),
  selection: object({ targets: list(text), only: list(text), excludes: list(text) }),
  also_moved: list(object({ address: text, previous_address: text })),
  unmatched: list(text),
  deferred: list(object({ address: text })),
  imports: list(object({ address: text, outcome: text })),
  reverted_hotfixes: list(object({ address: text, attributes: list(text) })),
} satisfies MembersOf<PlanExtensionJson>);

const plan = object({
  terraform_version: v.optional(text),
  timestamp: v.optional(text),
  errored: v.optional(flag),
  complete: v.optional(flag),
  resource_changes: list(resourceChange),
  resource_drift: list(resourceChange),
  action_invocations: list(invocation),
  prior_state: object({ values: object({ root_module: moduleValues }) }),
  variables: record(object({ value: anything })),
  output_changes: record(change),
  checks: list(object({ instances: list(object({ address: object({ to_display: text }), status: text })) })),
  configuration: object({ root_module: moduleConfig }),
  plumb: v.optional(extension),
} satisfies MembersOf<PlanJson>);

export type ChangeRead = v.InferOutput<typeof change>;
export type ResourceChangeRead = v.InferOutput<typeof resourceChange>;
export type InvocationRead = v.InferOutput<typeof invocation>;
export type ExtensionRead = v.InferOutput<typeof extension>;

const describe = ({ name, expected, isAbsent }: ShapeMismatch): string =>
  isAbsent ? `an entry has no "${name}"` : `"${name}" is not ${expected}`;

export const readPlanShape = (json: Json) => read(plan, json, describe);
