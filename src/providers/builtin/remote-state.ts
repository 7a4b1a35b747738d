import { diagnosticsOf } from "../../base/diagnostic.ts";
import { entriesOf } from "../../language/functions/parameters.ts";
import { partAt } from "../../language/values/path.ts";
import { dynamicType, stringType } from "../../language/values/type.ts";
import { nullValue, objectValue, type Revealed, reveal, type Value } from "../../language/values/value.ts";
import type { StoredOutput } from "../../state/state.ts";
import { attributeSchema, blockSchema } from "../define-schema.ts";
import type { DataReply, ProviderProblem } from "../provider.ts";
import { partOf } from "../rules/walk.ts";
import type { ResourceSchema } from "../schema.ts";

type RemoteState = {
  readonly backend: { readonly type: string; readonly settings: ReadonlyMap<string, Value> };
  readonly workspace: string;
};

/** Gives the root outputs, or undefined if there is no such state. */
export type ReadRemoteState = (state: RemoteState) => Promise<ReadonlyMap<string, StoredOutput> | undefined>;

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

export function validateRemoteState(config: Revealed): ProviderProblem[] {
  const summaries = { config: "Invalid backend configuration", defaults: "Invalid default values" };
  return Object.entries(summaries).flatMap(([attribute, summary]) => {
    const { kind, type } = partAt(config, attribute) ?? nullValue();
    if (kind === "null" || type.kind === "object" || type.kind === "map" || type.kind === "dynamic") return [];
    return { severity: "error", summary, detail: `"${attribute}" must be an object or a map.`, path: [{ attribute }] };
  });
}

/** The state that a data source's arguments name. */
export function remoteStateOf(config: Revealed): RemoteState {
  const textOf = (name: string): string | undefined => {
    const part = partAt(config, name);
    return part?.kind === "string" ? part.value : undefined;
  };
  const settings = new Map([...entriesOf(partOf(config, "config"))].filter(([, { kind }]) => kind !== "null"));
  return { backend: { type: textOf("backend") ?? "", settings }, workspace: textOf("workspace") ?? "default" };
}

/** Terraform creates a missing state as it opens it, on these backends, and so reads it as empty. */
const isEmptyIfMissing = ({ backend: { type }, workspace }: RemoteState): boolean =>
  ["azurerm", "gcs", "kubernetes"].includes(type) || (["consul", "pg", "s3"].includes(type) && workspace !== "default");

function missingState(state: RemoteState): ProviderProblem {
  const [severity, advice] = isEmptyIfMissing(state)
    ? (["warning", "It counts as one without outputs."] as const)
    : (["error", "Apply that configuration first."] as const);
  const detail = `The backend holds no state for the workspace "${state.workspace}". ${advice}`;
  return { severity, summary: "Unable to find remote state", detail, path: undefined };
}

export async function readRemoteOutputs(config: Revealed, read: ReadRemoteState): Promise<DataReply> {
  const failed = (problems: readonly ProviderProblem[]): DataReply => ({
    value: reveal(nullValue(remoteStateSchema.block.type)),
    problems,
  });
  const invalid = validateRemoteState(config);
  if (invalid.length > 0) return failed(invalid);
  try {
    const state = remoteStateOf(config);
    const stored = await read(state);
    const problems = stored ? [] : [missingState(state)];
    if (problems[0]?.severity === "error") return failed(problems);
    const found = Array.from(stored ?? [], ([name, { value }]) => [name, value] as const);
    const outputs = objectValue([...entriesOf(partOf(config, "defaults")), ...found]);
    const secretPaths = [...(stored ?? [])].flatMap(([name, { sensitive, copies = [] }]) =>
      (sensitive ? [[]] : copies).map((path) => [{ attribute: "outputs" }, { attribute: name }, ...path]),
    );
    return { value: reveal(objectValue([...entriesOf(config), ["outputs", outputs]])), secretPaths, problems };
  } catch (caught) {
    return failed(
      diagnosticsOf(caught).map(({ severity, summary, detail }) => ({ severity, summary, detail, path: undefined })),
    );
  }
}
