import { failure } from "../base/diagnostic.ts";
import { parseAddress } from "../language/addresses/parse.ts";
import { CodecError } from "../language/values/codec.ts";
import { parseJson, RawJsonText, type WritableJson } from "../language/values/json.ts";
import { typeFromJson, typeToJson, valueFromJson, valueToJson } from "../language/values/json-codec.ts";
import { sortedByKey } from "../language/values/text.ts";
import { type Fields, unknownMembers } from "./fields.ts";
import { copiesJson, readCopies } from "./paths-json.ts";
import type { CheckResult, DoubtfulCreate, Hotfix, Notes, StoredOutput, UnfinishedAction } from "./state.ts";

// The small sections of a state file: outputs, check results and plumb's own notes.

function readOutput(fields: Fields): StoredOutput {
  const type = typeFromJson(parseJson(fields.raw("type") ?? "null"));
  const value = valueFromJson(parseJson(fields.raw("value") ?? "null"), type);
  return { value, sensitive: fields.flag("sensitive"), copies: readCopies(fields), unknownFields: fields.rest() };
}

export const readOutputs = (fields: Fields): ReadonlyMap<string, StoredOutput> =>
  new Map(fields.names.map((name) => [name, readOutput(fields.object(name))]));

function outputJson(name: string, { value, sensitive, copies, unknownFields }: StoredOutput): WritableJson {
  try {
    return {
      value: valueToJson(value, value.type),
      type: typeToJson(value.type),
      sensitive: sensitive || undefined,
      ...copiesJson(copies?.length ? copies : undefined),
      ...unknownMembers(unknownFields),
    };
  } catch (caught) {
    if (!(caught instanceof CodecError)) throw caught;
    throw failure("failed-to-save-output-value", `The output "${name}" cannot be stored: ${caught.reason}.`);
  }
}

export const outputsJson = (outputs: ReadonlyMap<string, StoredOutput>): WritableJson =>
  new Map(Array.from(sortedByKey(outputs), ([name, output]) => [name, outputJson(name, output)]));

const STATUSES = ["pass", "fail", "error", "unknown"] as const;

const KINDS = ["resource", "output", "check", "var"] as const;

function readStatus(fields: Fields): CheckResult["status"] {
  const written = fields.take("status");
  return STATUSES.find((status) => status === written) ?? "unknown";
}

/** A later release may check other kinds of object. As in Terraform, those results are dropped. */
export function readCheck(fields: Fields): CheckResult[] {
  const written = fields.take("object_kind");
  const kind = KINDS.find((known) => known === written);
  if (!kind) return [];
  const objects = fields.objects("objects").map((object) => ({
    id: object.text("object_addr"),
    status: readStatus(object),
    messages: object.texts("failure_messages"),
  }));
  return [{ kind, id: fields.text("config_addr"), status: readStatus(fields), objects }];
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
  displaced: fields.flag("displaced") || undefined,
  label: fields.text("label", "") || undefined,
});

export const doubtJson = ({ address, planned, began, displaced, label }: DoubtfulCreate): WritableJson => ({
  address: address.id,
  planned: new RawJsonText(planned),
  began,
  displaced,
  label,
});

export const readUnfinishedAction = (fields: Fields): UnfinishedAction => ({
  id: fields.text("id"),
  status: fields.oneOf("status", ["owed", "started", "failed"]),
  action: fields.text("action"),
  resource: fields.text("resource", "") || undefined,
  event: fields.text("event", "") || undefined,
  at: fields.text("at"),
  unansweredAt: fields.text("unanswered_at", "") || undefined,
});

export const unfinishedActionJson = ({
  id,
  status,
  action,
  resource,
  event,
  at,
  unansweredAt,
}: UnfinishedAction): WritableJson => ({
  id,
  status,
  action,
  resource,
  event,
  at,
  unanswered_at: unansweredAt,
});

function readHotfix(fields: Fields): Hotfix {
  const isDeleted = fields.flag("deleted");
  const applied = fields.object("applied");
  return {
    address: parseAddress(fields.text("address")),
    id: fields.text("id", "") || undefined,
    applied: isDeleted ? undefined : new Map(applied.names.map((name) => [name, applied.raw(name) ?? "null"])),
    secret: fields.texts("secret"),
  };
}

const hotfixJson = ({ address, id, applied, secret }: Hotfix): WritableJson => ({
  address: address.id,
  id,
  deleted: applied ? undefined : true,
  applied: unknownMembers(applied),
  secret: secret.length > 0 ? secret : undefined,
});

export function readNotes(fields: Fields): Notes {
  const partial = fields.object("partial_apply");
  const secretKeys = fields.texts("secret_keys");
  const [hotfixes, staleEchoes] = [fields.objects("hotfixes").map(readHotfix), fields.texts("stale_echoes")];
  const unfinishedActions = fields.objects("unfinished_actions").map(readUnfinishedAction);
  return {
    ...(unfinishedActions.length > 0 && { unfinishedActions }),
    ...(hotfixes.length > 0 && { hotfixes }),
    ...(staleEchoes.length > 0 && { staleEchoes }),
    ...(secretKeys.length > 0 && { secretKeys: new Set(secretKeys) }),
    inDoubt: fields.objects("in_doubt").map(readDoubt),
    partialApply:
      partial.names.length > 0 ? { at: partial.text("at"), selection: partial.texts("selection") } : undefined,
  };
}

/** Undefined when there is nothing to note. */
export function notesJson({
  inDoubt,
  partialApply,
  secretKeys,
  hotfixes,
  staleEchoes,
  unfinishedActions,
}: Notes): Record<string, WritableJson | undefined> | undefined {
  if (inDoubt.length === 0 && !partialApply && !secretKeys?.size && !hotfixes && !staleEchoes && !unfinishedActions)
    return undefined;
  return {
    in_doubt: inDoubt.length > 0 ? inDoubt.map(doubtJson) : undefined,
    partial_apply: partialApply,
    secret_keys: secretKeys?.size ? [...secretKeys].sort() : undefined,
    hotfixes: hotfixes?.map(hotfixJson),
    stale_echoes: staleEchoes,
    unfinished_actions: unfinishedActions?.map(unfinishedActionJson),
  };
}
