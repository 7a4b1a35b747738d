import { diagnosticsOf } from "../../diagnostics/diagnostic.ts";
import type { StoredOutput } from "../../state/state.ts";
import { partAt } from "../../values/path.ts";
import { dynamicType, stringType } from "../../values/type.ts";
import { nullValue, objectValue, type Revealed, reveal, type Value } from "../../values/value.ts";
import { attributeSchema, blockSchema } from "../define-schema.ts";
import type { ProviderProblem, Reply } from "../provider.ts";
import type { ResourceSchema } from "../schema.ts";

/** Gives the root outputs, or undefined if there is no such state. `config` is an object or a map. */
export type ReadRemoteState = (
  backend: string,
  config: Value,
  workspace: string,
) => Promise<ReadonlyMap<string, StoredOutput> | undefined>;

export const remoteStateSchema: ResourceSchema = {
  version: 0,
  block: blockSchema({
    attributes: {
      backend: attributeSchema({ type: stringType, required: true, description: "The type of the backend." }),
      config: attributeSchema({ type: dynamicType, optional: true, description: "The settings of the backend." }),
      defaults: attributeSchema({ type: dynamicType, optional: true, description: "Stand-ins for missing outputs." }),
      outputs: attributeSchema({ type: dynamicType, computed: true, description: "The root outputs of the state." }),
      workspace: attributeSchema({ type: stringType, optional: true, description: "The workspace to read." }),
    },
  }),
  identity: undefined,
};

const entriesOf = (value: Value | undefined): ReadonlyMap<string, Value> =>
  value?.kind === "mapping" ? value.entries : new Map();

export function validateRemoteState(config: Revealed): ProviderProblem[] {
  const summaries = { config: "Invalid backend configuration", defaults: "Invalid default values" };
  return Object.entries(summaries).flatMap(([attribute, summary]) => {
    const { kind, type } = partAt(config, attribute) ?? nullValue();
    if (kind === "null" || type.kind === "object" || type.kind === "map" || type.kind === "dynamic") return [];
    return { severity: "error", summary, detail: `"${attribute}" must be an object or a map.`, path: [{ attribute }] };
  });
}

export async function readRemoteOutputs(config: Revealed, read: ReadRemoteState): Promise<Reply<{ value: Revealed }>> {
  const failed = (problems: readonly ProviderProblem[]): Reply<{ value: Revealed }> => ({
    value: reveal(nullValue(remoteStateSchema.block.type)),
    problems,
  });
  const textOf = (name: string): string | undefined => {
    const part = partAt(config, name);
    return part?.kind === "string" ? part.value : undefined;
  };
  const invalid = validateRemoteState(config);
  if (invalid.length > 0) return failed(invalid);
  try {
    const workspace = textOf("workspace") ?? "default";
    const stored = await read(textOf("backend") ?? "", objectValue(entriesOf(partAt(config, "config"))), workspace);
    if (!stored) {
      const detail = `The backend holds no state for the workspace "${workspace}". Apply that configuration first.`;
      return failed([{ severity: "error", summary: "Unable to find remote state", detail, path: undefined }]);
    }
    const found = Array.from(stored, ([name, { value }]) => [name, value] as const);
    const outputs = objectValue([...entriesOf(partAt(config, "defaults")), ...found]);
    return { value: reveal(objectValue([...entriesOf(config), ["outputs", outputs]])), problems: [] };
  } catch (caught) {
    return failed(
      diagnosticsOf(caught).map(({ severity, summary, detail }) => ({ severity, summary, detail, path: undefined })),
    );
  }
}
