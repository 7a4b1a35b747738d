import { parseAddress } from "../addresses/parse.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { CodecError } from "../values/codec.ts";
import { parseJson, RawJsonText, type WritableJson } from "../values/json.ts";
import { typeFromJson, typeToJson, valueFromJson, valueToJson } from "../values/json-codec.ts";
import { sortedByKey } from "../values/text.ts";
import { type Fields, unknownMembers } from "./fields.ts";
import type { CheckResult, DoubtfulCreate, Notes, StoredOutput } from "./state.ts";

// The small sections of a state file: outputs, check results and plumb's own notes.

function readOutput(fields: Fields): StoredOutput {
  const type = typeFromJson(parseJson(fields.raw("type") ?? "null"));
  const value = valueFromJson(parseJson(fields.raw("value") ?? "null"), type);
  return { value, sensitive: fields.flag("sensitive"), unknownFields: fields.rest() };
}

export const readOutputs = (fields: Fields): ReadonlyMap<string, StoredOutput> =>
  new Map(fields.names.map((name) => [name, readOutput(fields.object(name))]));

function outputJson(name: string, { value, sensitive, unknownFields }: StoredOutput): WritableJson {
  try {
    return {
      value: valueToJson(value, value.type),
      type: typeToJson(value.type),
      sensitive: sensitive || undefined,
      ...unknownMembers(unknownFields),
    };
  } catch (caught) {
    if (!(caught instanceof CodecError)) throw caught;
    throw failure("Failed to save output value", `The output "${name}" cannot be stored: ${caught.reason}.`);
  }
}

export const outputsJson = (outputs: ReadonlyMap<string, StoredOutput>): WritableJson =>
  new Map(Array.from(sortedByKey(outputs), ([name, output]) => [name, outputJson(name, output)]));

const STATUSES = ["pass", "fail", "error", "unknown"] as const;

export function readCheck(fields: Fields): CheckResult {
  return {
    kind: fields.oneOf("object_kind", ["resource", "output", "check", "var"]),
    id: fields.text("config_addr"),
    status: fields.oneOf("status", STATUSES),
    objects: fields.objects("objects").map((object) => ({
      id: object.text("object_addr"),
      status: object.oneOf("status", STATUSES),
      messages: object.texts("failure_messages"),
    })),
  };
}

const listOrNull = (items: readonly WritableJson[]): WritableJson => (items.length > 0 ? items : null);

export const checksJson = (checks: readonly CheckResult[]): WritableJson =>
  listOrNull(
    checks.map(({ kind, id, status, objects }) => ({
      object_kind: kind,
      config_addr: id,
      status,
      objects: listOrNull(
        objects.map((object) => ({
          object_addr: object.id,
          status: object.status,
          failure_messages: object.messages.length > 0 ? object.messages : undefined,
        })),
      ),
    })),
  );

export const readDoubt = (fields: Fields): DoubtfulCreate => ({
  address: parseAddress(fields.text("address")),
  planned: fields.raw("planned") ?? "null",
  began: fields.text("began"),
});

export const doubtJson = ({ address, planned, began }: DoubtfulCreate): WritableJson => ({
  address: address.id,
  planned: new RawJsonText(planned),
  began,
});

export function readNotes(fields: Fields): Notes {
  const partial = fields.object("partial_apply");
  return {
    inDoubt: fields.objects("in_doubt").map(readDoubt),
    partialApply:
      partial.names.length > 0 ? { at: partial.text("at"), selection: partial.texts("selection") } : undefined,
  };
}

/** Undefined when there is nothing to note. */
export function notesJson({ inDoubt, partialApply }: Notes): WritableJson | undefined {
  if (inDoubt.length === 0 && !partialApply) return undefined;
  return { in_doubt: inDoubt.length > 0 ? inDoubt.map(doubtJson) : undefined, partial_apply: partialApply };
}
