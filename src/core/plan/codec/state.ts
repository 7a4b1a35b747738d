import { type Revealed, reveal } from "../../../language/values/value.ts";
import type {
  CheckResult,
  CheckStatus,
  DoubtfulCreate,
  Hotfix,
  Notes,
  State,
  StoredInstance,
  StoredObject,
  StoredOutput,
  UnfinishedAction,
} from "../../../state/state.ts";
import { address, blocks, provider } from "./addresses.ts";
import { bytes, flag, integer, list, map, mark, oneOf, optional, record, text, via } from "./codec.ts";
import { path, sharedText, value } from "./values.ts";

const unknownFields = optional(map(text));

const object = record<StoredObject>({
  attributes: sharedText,
  schemaVersion: integer,
  tainted: flag,
  sensitive: list(path),
  dependencies: blocks,
  createBeforeDestroy: flag,
  identity: optional(record({ version: integer, json: text })),
  private: optional(bytes),
  copies: optional(list(path)),
  unknownFields,
  isFlat: optional(flag),
  skipDestroy: optional(mark),
});

const instances = via(
  list(record<StoredInstance>({ address, provider, current: optional(object), deposed: map(object), unknownFields })),
  (byId: State["instances"]) => [...byId.values()],
  (all) => new Map(all.map((instance) => [instance.address.id, instance])),
);

const output = record<StoredOutput>({
  value: via(value, (revealed: Revealed) => revealed, reveal),
  sensitive: flag,
  copies: optional(list(path)),
  unknownFields,
});

const status = oneOf<CheckStatus>({ pass: 0, fail: 1, error: 2, unknown: 3 });

export const checkResult = record<CheckResult>({
  kind: oneOf({ resource: 0, output: 1, check: 2, var: 3 }),
  id: text,
  status,
  objects: list(record({ id: text, status, messages: list(text), shown: optional(list(text)) })),
});

const doubt = record<DoubtfulCreate>({
  address,
  planned: text,
  began: text,
  displaced: optional(flag),
  label: optional(text),
});

const textSet = via(
  list(text),
  (set: ReadonlySet<string>) => [...set],
  (items) => new Set(items),
);

const notes = record<Notes>({
  inDoubt: list(doubt),
  partialApply: optional(record({ at: text, selection: list(text) })),
  secretKeys: optional(textSet),
  hotfixes: optional(
    list(record<Hotfix>({ address, secret: list(text), id: optional(text), applied: optional(map(text)) })),
  ),
  staleEchoes: optional(list(text)),
  unfinishedActions: optional(
    list(
      record<UnfinishedAction>({
        id: text,
        status: oneOf({ owed: 0, started: 1, failed: 2 }),
        action: text,
        at: text,
        resource: optional(text),
        event: optional(text),
        unansweredAt: optional(text),
      }),
    ),
  ),
});

export const state = record<State>({
  lineage: text,
  serial: integer,
  instances,
  outputs: map(output),
  checks: list(checkResult),
  notes,
  writtenBy: optional(text),
  unknownFields,
});
