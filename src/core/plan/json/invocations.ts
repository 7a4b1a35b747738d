import type { TriggerEvent } from "../../../config/module.ts";
import type { ActionInvocationJson, TriggerEventJson } from "../../../formats/plan.ts";
import type { Writable } from "../../../formats/writable.ts";
import { formatSource } from "../../../language/addresses/provider.ts";
import type { Invocation } from "../plan.ts";
import { plainObjectJson, sensitiveMask, unknownMask, unlessEmpty } from "./values.ts";

export const EVENTS_JSON: Readonly<Record<TriggerEvent, TriggerEventJson>> = {
  before_create: "BeforeCreate",
  after_create: "AfterCreate",
  before_update: "BeforeUpdate",
  after_update: "AfterUpdate",
};

export const invocationJson = ({ address, provider, config, trigger }: Invocation): Writable<ActionInvocationJson> => ({
  address: address.id,
  type: address.block.type,
  name: address.block.name,
  config_values: unlessEmpty(plainObjectJson(config) ?? new Map()),
  config_sensitive: sensitiveMask(config),
  config_unknown: unknownMask(config),
  provider_name: formatSource(provider.source),
  lifecycle_action_trigger: trigger && {
    triggering_resource_address: trigger.resource.id,
    action_trigger_event: EVENTS_JSON[trigger.event],
    action_trigger_block_index: trigger.block,
    actions_list_index: trigger.position,
  },
  invoke_action_trigger: trigger ? undefined : {},
});
