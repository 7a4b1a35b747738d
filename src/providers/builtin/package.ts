import { setMaxListeners } from "node:events";
import { unlessAborted } from "../../base/interrupts.ts";
import type { Mode } from "../../language/addresses/address.ts";
import { builtInProvider, shortSource } from "../../language/addresses/provider.ts";
import { CodecError } from "../../language/values/codec.ts";
import { JsonError, parseJson } from "../../language/values/json.ts";
import { valueFromJson, valueFromStoredJson } from "../../language/values/json-codec.ts";
import { formatPath, type Path, partAt } from "../../language/values/path.ts";
import { objectType, stringType } from "../../language/values/type.ts";
import { nullValue, type Revealed, reveal, stringValue } from "../../language/values/value.ts";
import { blockSchema } from "../define-schema.ts";
import type { Provider, ProviderPackage, ProviderReply, RemoteObject } from "../provider.ts";
import type { ProviderSchemas, ResourceSchema } from "../schema.ts";
import { type ReadRemoteState, readRemoteOutputs, remoteStateSchema, validateRemoteState } from "./remote-state.ts";
import {
  applyData,
  dataFromNullResource,
  dataSchemaOf,
  importData,
  planData,
  readOnlyPathIn,
} from "./terraform-data.ts";

function schemasWith(data: ResourceSchema): ProviderSchemas {
  const types: Readonly<Record<Mode, ReadonlyMap<string, ResourceSchema>>> = {
    managed: new Map([["terraform_data", data]]),
    data: new Map([["terraform_remote_state", remoteStateSchema]]),
    ephemeral: new Map(),
    list: new Map(),
    action: new Map(),
  };
  return {
    configuration: blockSchema({}),
    meta: undefined,
    plansDestroy: false,
    movesState: true,
    resource: (mode, type) => types[mode].get(type),
    resourceTypes: (mode) => [...types[mode].keys()],
    function: () => undefined,
    functionNames: () => [],
  };
}

const NO_OBJECT = reveal(nullValue());
const NO_PROBLEMS: ProviderReply = { problems: [] };

const refused = (summary: string, detail: string, path?: Path): ProviderReply => ({
  problems: [{ severity: "error", summary, detail, path }],
});

const bare = (value: Revealed): RemoteObject => ({ value, private: undefined, identity: undefined });

function fromStored(read: () => Revealed): ProviderReply<{ readonly value: Revealed }> {
  try {
    return { problems: [], value: read() };
  } catch (caught) {
    if (!(caught instanceof CodecError || caught instanceof JsonError)) throw caught;
    return {
      ...refused("Invalid stored object", `The state cannot be read here: ${caught.message}.`),
      value: NO_OBJECT,
    };
  }
}

function validateData(config: Revealed): ProviderReply {
  const computed = readOnlyPathIn(config);
  return computed
    ? refused(
        `"${formatPath(computed).slice(1)}" attribute is read-only`,
        "Only the provider sets it. Remove it.",
        computed,
      )
    : NO_PROBLEMS;
}

const noEphemerals = (): never => {
  throw new Error("the built-in provider has no ephemeral resource types");
};

const noActions = (): never => {
  throw new Error("the built-in provider has no action types");
};

const builtIn = (data: ResourceSchema, readRemoteState: ReadRemoteState, stopping: AbortController): Provider => ({
  schemas: async () => schemasWith(data),
  validateConfiguration: async () => NO_PROBLEMS,
  configure: async () => NO_PROBLEMS,
  validate: async (mode, _, config) =>
    mode === "data" ? { problems: validateRemoteState(config) } : validateData(config),
  upgrade: async (_, { json }) => fromStored(() => valueFromStoredJson(json, data.block.type)),
  upgradeIdentity: async (_, { json }) =>
    fromStored(() => valueFromJson(parseJson(json), objectType([["id", stringType]]))),
  read: async (_, current) => ({ problems: [], object: current }),

  async plan({ prior, proposed, config }) {
    const { value, requiresReplace } = planData(prior.value, proposed, config);
    return { problems: [], planned: bare(value), requiresReplace, legacy: false };
  },

  apply: async ({ planned, config }) => ({
    problems: [],
    object: bare(applyData(planned.value, config)),
    legacy: false,
  }),

  async import(type, by) {
    const id = "id" in by ? stringValue(by.id) : (partAt(by.identity, "id") ?? nullValue(stringType));
    return { problems: [], objects: [{ type, ...bare(importData(data.block, id)) }] };
  },

  async move({ from, attributes }) {
    if (from.type !== "null_resource" || shortSource(from.provider) !== "hashicorp/null") {
      const detail = `Only a null_resource of hashicorp/null can become a terraform_data, and this is a ${from.type}.`;
      return { ...refused("Unsupported move", detail), object: bare(NO_OBJECT) };
    }
    if (attributes.isFlat) {
      const detail = "The null_resource is stored as Terraform 0.11 left it. Apply once before you move it.";
      return { ...refused("Unsupported move", detail), object: bare(NO_OBJECT) };
    }
    const { value, problems } = fromStored(() => dataFromNullResource(data.block, attributes.json));
    return { problems, object: bare(value) };
  },

  async readData(_, config) {
    const reply = await unlessAborted(stopping.signal, readRemoteOutputs(config, readRemoteState));
    return reply ?? { ...refused("Operation cancelled", "The run was interrupted."), value: NO_OBJECT };
  },
  list: async () => ({ ...NO_PROBLEMS, objects: [] }),
  open: noEphemerals,
  renew: noEphemerals,
  release: noEphemerals,
  planAction: noActions,
  invoke: noActions,
  call: async (name) => ({ error: `the built-in provider has no function "${name}"` }),
  interrupt: async () => stopping.abort(),
  close: async () => {},
});

export const builtInPackage = (
  readRemoteState: ReadRemoteState,
  { hasStore }: { readonly hasStore: boolean },
): ProviderPackage => ({
  source: builtInProvider,
  version: undefined,
  checksum: "builtin",
  async start() {
    const stopping = new AbortController();
    setMaxListeners(0, stopping.signal);
    return builtIn(dataSchemaOf(hasStore), readRemoteState, stopping);
  },
});
