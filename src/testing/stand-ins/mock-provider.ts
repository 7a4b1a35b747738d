import { diagnosticsOf, failure } from "../../diagnostics/diagnostic.ts";
import type { Provider, RemoteObject } from "../../providers/provider.ts";
import { emptyObject } from "../../providers/rules/objects.ts";
import { proposeDataState } from "../../providers/rules/propose.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import { parseJson } from "../../values/json.ts";
import { valueFromJson } from "../../values/json-codec.ts";
import { type Revealed, reveal, type Value } from "../../values/value.ts";
import { type Filling, filled } from "./made-up.ts";

export type Pretence = Filling & {
  readonly schema: BlockSchema;
  readonly values: Value | undefined;
  readonly duringPlan: boolean;
  /** Only an override says what an imported object looks like. */
  readonly imports: boolean;
};

const FINE = { problems: [] } as const;

const bare = (value: Revealed): RemoteObject => ({ value, private: undefined, identity: undefined });

/** Serves one instance, and touches nothing. The real provider, which is never configured, still validates. */
export function mockProvider(real: Provider, pretence: Pretence): Provider {
  const { schema, values, duringPlan } = pretence;
  const fill = (object: Value, open: "null" | "unknown"): Revealed =>
    reveal(filled(schema, object, open, values, pretence));
  const toCreate = (proposed: Revealed): Revealed =>
    duringPlan ? fill(proposed, "null") : proposeDataState(schema, proposed);

  return {
    schemas: () => real.schemas(),
    validateConfiguration: async () => FINE,
    configure: async () => FINE,
    validate: (mode, type, config) => real.validate(mode, type, config),
    upgrade: async (_, { json }) => ({ ...FINE, value: valueFromJson(parseJson(json), schema.type) }),
    upgradeIdentity: (type, identity) => real.upgradeIdentity(type, identity),
    read: async (_, object) => ({ ...FINE, object }),
    async plan({ prior, proposed }) {
      const creates = prior.value.kind === "null" && proposed.kind !== "null";
      const planned = { ...prior, value: creates ? toCreate(proposed) : proposed };
      return { ...FINE, planned, requiresReplace: [], legacy: false };
    },
    async apply({ prior, planned }) {
      try {
        return { ...FINE, object: { ...planned, value: fill(planned.value, "unknown") }, legacy: false };
      } catch (caught) {
        // A rejection would mean that no answer came, and leave the object in doubt.
        const problems = diagnosticsOf(caught).map((problem) => ({ ...problem, path: undefined }));
        return { problems, object: bare(prior), legacy: false };
      }
    },
    async import(type) {
      if (pretence.imports) return { ...FINE, objects: [{ type, ...bare(fill(emptyObject(schema), "null")) }] };
      throw failure("Invalid import request", "A mock provider has nothing to import. Add an override_resource block.");
    },
    async move() {
      throw failure("Invalid move request", "A mock provider cannot change the type of an object.");
    },
    readData: async (_, config) => ({ ...FINE, value: fill(config, "null") }),
    open: async (_, config) => ({ ...FINE, value: fill(config, "null"), private: undefined, renewAt: undefined }),
    renew: async (_, lease) => ({ ...FINE, ...lease }),
    release: async () => FINE,
    call: (name, args) => real.call(name, args),
    interrupt: async () => {},
    close: async () => {},
  };
}
