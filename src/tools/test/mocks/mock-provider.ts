import { diagnosticsOf, failure } from "../../../base/diagnostic.ts";
import { parseJson } from "../../../language/values/json.ts";
import { valueFromJson } from "../../../language/values/json-codec.ts";
import { type Revealed, reveal, type Value } from "../../../language/values/value.ts";
import type { Provider, RemoteObject } from "../../../providers/provider.ts";
import { emptyObject } from "../../../providers/rules/objects.ts";
import { proposeDataState } from "../../../providers/rules/propose.ts";
import type { BlockSchema } from "../../../providers/schema.ts";
import { type FillOptions, fillComputed } from "./generated-values.ts";

export type MockOptions = FillOptions & {
  readonly schema: BlockSchema;
  readonly values: Value | undefined;
  readonly duringPlan: boolean;
  /** Whether an import can succeed. Only an override gives the values of an imported object. */
  readonly imports: boolean;
};

const NO_PROBLEMS = { problems: [] } as const;

const remoteObject = (value: Revealed): RemoteObject => ({ value, private: undefined, identity: undefined });

/**
 * A provider for one mocked instance, which calls no real API. The real provider is never configured, but still
 * validates.
 */
export function mockProvider(real: Provider, options: MockOptions): Provider {
  const { schema, values, duringPlan } = options;
  const fill = (object: Value, open: "null" | "unknown"): Revealed =>
    reveal(fillComputed(schema, object, open, values, options));
  const toCreate = (proposed: Revealed): Revealed =>
    duringPlan ? fill(proposed, "null") : proposeDataState(schema, proposed);

  return {
    schemas: () => real.schemas(),
    validateConfiguration: async () => NO_PROBLEMS,
    configure: async () => NO_PROBLEMS,
    validate: (mode, type, config) => real.validate(mode, type, config),
    upgrade: async (_, { json }) => ({ ...NO_PROBLEMS, value: valueFromJson(parseJson(json), schema.type) }),
    upgradeIdentity: (type, identity) => real.upgradeIdentity(type, identity),
    read: async (_, object) => ({ ...NO_PROBLEMS, object }),
    async plan({ prior, proposed }) {
      const creates = prior.value.kind === "null" && proposed.kind !== "null";
      const planned = { ...prior, value: creates ? toCreate(proposed) : proposed };
      return { ...NO_PROBLEMS, planned, requiresReplace: [], legacy: false };
    },
    async apply({ prior, planned }) {
      try {
        return { ...NO_PROBLEMS, object: { ...planned, value: fill(planned.value, "unknown") }, legacy: false };
      } catch (caught) {
        // Report the error in the reply: the engine takes a rejection to mean that the object may or may not exist.
        const problems = diagnosticsOf(caught).map((problem) => ({ ...problem, path: undefined }));
        return { problems, object: remoteObject(prior), legacy: false };
      }
    },
    async import(type) {
      if (options.imports)
        return { ...NO_PROBLEMS, objects: [{ type, ...remoteObject(fill(emptyObject(schema), "null")) }] };
      throw failure("invalid-import-request", "A mock provider has nothing to import. Add an override_resource block.");
    },
    async move() {
      throw failure("invalid-move-request", "A mock provider cannot change the type of an object.");
    },
    readData: async (_, config) => ({ ...NO_PROBLEMS, value: fill(config, "null") }),
    open: async (_, config) => ({
      ...NO_PROBLEMS,
      value: fill(config, "null"),
      private: undefined,
      renewAt: undefined,
    }),
    list: async () => ({ ...NO_PROBLEMS, objects: [] }),
    renew: async (_, lease) => ({ ...NO_PROBLEMS, ...lease }),
    release: async () => NO_PROBLEMS,
    planAction: async () => NO_PROBLEMS,
    invoke: async () => NO_PROBLEMS,
    call: (name, args) => real.call(name, args),
    interrupt: async () => {},
    close: async () => {},
  };
}
