// Format 2 of the plan file. Read codec.ts before you change it.
import type { Value } from "../../../language/values/value.ts";
import type {
  Action,
  BackendSpec,
  Basis,
  Change,
  Criterion,
  Deferral,
  Directories,
  Group,
  ImportOutcome,
  Invocation,
  InvocationTrigger,
  Link,
  ObjectAddress,
  Omission,
  Operation,
  OutputChange,
  Plan,
  PlanWarning,
  Reason,
  Selection,
  StoredOrdering,
  Unread,
  Waiver,
} from "../plan.ts";
import { address, block, blocks, key, module, provider } from "./addresses.ts";
import {
  bytes,
  type Case,
  flag,
  integer,
  list,
  malformed,
  map,
  mark,
  oneOf,
  optional,
  record,
  text,
  union,
  via,
} from "./codec.ts";
import { checkResult, state } from "./state.ts";
import { path, value } from "./values.ts";

const basis = record<Basis>({
  lineage: text,
  serial: integer,
  workspace: text,
  backend: record<BackendSpec>({ type: text, settings: map(value) }),
  sources: map(text),
  moduleDirectories: map(text),
  variables: map(value),
  ephemeralVariables: list(text),
  providers: map(text),
  files: map(text),
  time: text,
  directories: optional(record<Directories>({ working: text, invokedFrom: text, home: text })),
  givenAt: optional(map(text)),
  commit: optional(text),
});

const action = oneOf<Action>({
  "no-op": 0,
  create: 1,
  read: 2,
  update: 3,
  delete: 4,
  forget: 5,
  "delete-then-create": 6,
  "create-then-delete": 7,
  "create-then-forget": 8,
});

const reason = oneOf<Reason>({
  replace_because_tainted: 0,
  replace_because_cannot_update: 1,
  replace_by_request: 2,
  replace_by_triggers: 3,
  delete_because_no_resource_config: 4,
  delete_because_wrong_repetition: 5,
  delete_because_count_index: 6,
  delete_because_each_key: 7,
  delete_because_enabled_false: 8,
  delete_because_no_module: 9,
  delete_because_no_move_target: 10,
  read_because_config_unknown: 11,
  read_because_dependency_pending: 12,
  read_because_check_nested: 13,
  read_because_upstream_pending: 14,
});

type Importing = NonNullable<Change["importing"]>;

/** The fields of both kinds of key, side by side. */
type ImportFields = Partial<Extract<Importing, { id: string }> & Extract<Importing, { identity: Value }>>;

const importKey = via(
  record<ImportFields>({
    id: optional(text),
    identity: optional(value),
    isSecret: optional(mark),
  }),
  (one: Importing) => one,
  ({ id, identity, ...rest }) => (identity ? { identity } : { id: id ?? malformed("an id or an identity"), ...rest }),
);

const change = record<Change>({
  address,
  provider,
  action,
  before: value,
  after: value,
  reason: optional(reason),
  private: optional(bytes),
  replacePaths: optional(list(path)),
  beforeIdentity: optional(value),
  afterIdentity: optional(value),
  movedFrom: optional(address),
  deposed: optional(text),
  importing: optional(importKey),
  lateBecauseOf: optional(text),
  generatedConfig: optional(text),
  keepsOld: optional(flag),
});

const outputChange = record<OutputChange>({
  name: text,
  action: oneOf({ "no-op": 0, create: 1, update: 2, delete: 3 }),
  before: value,
  after: value,
  sensitive: flag,
});

const group = record<Group>({
  phase: oneOf({ early: 0, put: 1, late: 2 }),
  block: text,
  under: text,
  like: optional(integer),
});

const after = list(integer);
const simpleOperation = record<Case<Operation, "update">>({ after, change: integer });
const barrier = record<Case<Operation, "start">>({ after, group });

const operation = union<Operation>({
  create: record({ after, change: integer, deposeAs: optional(text) }),
  update: simpleOperation,
  read: simpleOperation,
  check: simpleOperation,
  forget: simpleOperation,
  delete: record({ after, change: integer, late: flag, deposed: optional(text) }),
  start: barrier,
  end: barrier,
  invoke: record({ after, invocation: integer }),
});

const waiver = record<Waiver>({
  rule: oneOf({ O4: 4, O5: 5, O6: 6 }),
  first: group,
  second: group,
  opposing: list(integer),
});

const importOutcome = record<ImportOutcome>({
  place: text,
  to: address,
  outcome: oneOf({ imported: 0, "already-managed": 1, "not-selected": 2, "ignored-by-mode": 3, deferred: 4 }),
});

const selection = union<Selection>({
  everything: record({}),
  partial: record({
    criteria: list(
      record<Criterion>({ flag: oneOf({ target: 0, exclude: 1, only: 2 }), address: text, matched: list(text) }),
    ),
    pulledIn: map(list(record<Link>({ from: text, uses: text, place: text }))),
    dependents: optional(list(text)),
  }),
  action: record({ address: text }),
});

const omissionReason = oneOf<Omission["reason"]>({ "not-targeted": 0, excluded: 1, deferred: 2 });
const waitsFor = optional(integer);

const omission = union<Omission>({
  instance: record({
    reason: omissionReason,
    address,
    differs: optional(flag),
    loses: optional(record({ id: text, replaced: flag })),
    waitsFor,
    movedFrom: optional(address),
    triggered: optional(flag),
    action: optional(action),
  }),
  block: record({ reason: omissionReason, block, waitsFor, under: optional(module) }),
  deposed: record({ reason: omissionReason, address, deposed: text, waitsFor }),
});

const deferral = record<Deferral>({
  cause: oneOf({ instances: 0, provider: 1, import: 2, "provider-request": 3 }),
  node: text,
  subject: text,
  place: text,
});

const invocation = record<Invocation>({
  address,
  provider,
  config: value,
  trigger: optional(
    record<InvocationTrigger>({
      resource: address,
      event: oneOf({ before_create: 0, after_create: 1, before_update: 2, after_update: 3 }),
      block: integer,
      position: integer,
    }),
  ),
});

export const planCodec = record<Plan>({
  mode: oneOf({ normal: 0, destroy: 1, "refresh-only": 2 }),
  basis,
  prior: state,
  expansions: map(list(key)),
  blocks: map(record<StoredOrdering>({ dependencies: blocks, createBeforeDestroy: flag, skipDestroy: optional(mark) })),
  changes: list(change),
  drift: list(change),
  outputs: list(outputChange),
  operations: list(operation),
  waivers: list(waiver),
  imports: list(importOutcome),
  selection,
  omissions: list(omission),
  replace: list(text),
  unmatched: list(text),
  checks: list(checkResult),
  relevant: list(record({ resource: text, path })),
  vanished: optional(list(record<ObjectAddress>({ address, deposed: optional(text) }))),
  errored: optional(flag),
  deferrals: optional(list(deferral)),
  changedData: optional(map(list(text))),
  unread: optional(record<Unread>({ refresh: oneOf({ minimal: 0, none: 1 }), addresses: list(address) })),
  incident: optional(text),
  hotfixes: optional(list(change)),
  invocations: optional(list(invocation)),
  warnings: optional(
    list(
      record<PlanWarning>({ code: text, summary: text, detail: text, address: optional(text), place: optional(text) }),
    ),
  ),
});
