import { bytes, flag, index, integer, nested, optional, repeated, type Table, text } from "./protobuf.ts";

// The calls of the plugin protocol, with the fields that plumb uses. Protocols 5 and 6 number these alike.

export type Protocol = 5 | 6;

export type RpcMethod<Request extends Table = Table, Response extends Table = Table> = {
  readonly name: string;
  /** The method's name in protocol 5, if it differs. */
  readonly protocol5Name?: string;
  readonly request: Request;
  readonly response: Response;
};

export const DYNAMIC_VALUE = { msgpack: bytes(1), json: bytes(2) };
export const ATTRIBUTE_PATH = {
  steps: repeated(nested(1, { attribute: optional(text(1)), key: optional(text(2)), index: integer(3) })),
};
export const DIAGNOSTIC = {
  severity: integer(1),
  summary: text(2),
  detail: text(3),
  attribute: optional(nested(4, ATTRIBUTE_PATH)),
};
export const SEVERITY_WARNING = 2;

const value = (number: number) => optional(nested(number, DYNAMIC_VALUE));
const identity = (number: number) => optional(nested(number, { data: value(1) }));
export const RAW_STATE = { json: optional(text(1)), flatmap: repeated(nested(2, { key: text(1), value: text(2) })) };
const rawState = (number: number) => optional(nested(number, RAW_STATE));
const diagnostics = (number: number) => repeated(nested(number, DIAGNOSTIC));
const capabilities = (number: number) => nested(number, { deferralAllowed: flag(1), writeOnlyAllowed: flag(2) });
const deferred = (number: number) => optional(nested(number, {}));
const timestamp = (number: number) => optional(nested(number, { seconds: integer(1), nanos: integer(2) }));

export const GET_SCHEMA = {
  name: "GetProviderSchema",
  protocol5Name: "GetSchema",
  request: {},
  response: {
    provider: bytes(1),
    managed: index(2),
    data: index(3),
    diagnostics: diagnostics(4),
    meta: bytes(5),
    capabilities: nested(6, { plansDestroy: flag(1), schemaOptional: flag(2), movesState: flag(3) }),
    functions: index(7),
    ephemeral: index(8),
    list: index(9),
    action: index(11),
  },
};

export const GET_IDENTITY_SCHEMAS = {
  name: "GetResourceIdentitySchemas",
  request: {},
  response: { schemas: index(1), diagnostics: diagnostics(2) },
};

export const VALIDATE_PROVIDER = {
  name: "ValidateProviderConfig",
  protocol5Name: "PrepareProviderConfig",
  request: { config: value(1) },
  response: { diagnostics: diagnostics(2) },
};

export const CONFIGURE = {
  name: "ConfigureProvider",
  protocol5Name: "Configure",
  request: { terraformVersion: text(1), config: value(2), capabilities: capabilities(3) },
  response: { diagnostics: diagnostics(1) },
};

const validation = { request: { type: text(1), config: value(2) }, response: { diagnostics: diagnostics(1) } };

export const VALIDATE = {
  managed: {
    name: "ValidateResourceConfig",
    protocol5Name: "ValidateResourceTypeConfig",
    request: { ...validation.request, capabilities: capabilities(3) },
    response: validation.response,
  },
  data: { name: "ValidateDataResourceConfig", protocol5Name: "ValidateDataSourceConfig", ...validation },
  ephemeral: { name: "ValidateEphemeralResourceConfig", ...validation },
  action: { name: "ValidateActionConfig", ...validation },
};

export const UPGRADE = {
  name: "UpgradeResourceState",
  request: { type: text(1), version: integer(2), state: rawState(3) },
  response: { state: value(1), diagnostics: diagnostics(2) },
};

export const UPGRADE_IDENTITY = {
  name: "UpgradeResourceIdentity",
  request: { type: text(1), version: integer(2), identity: rawState(3) },
  response: { identity: identity(1), diagnostics: diagnostics(2) },
};

export const READ = {
  name: "ReadResource",
  request: {
    type: text(1),
    state: value(2),
    private: bytes(3),
    meta: value(4),
    capabilities: capabilities(5),
    identity: identity(6),
  },
  response: {
    state: value(1),
    diagnostics: diagnostics(2),
    private: bytes(3),
    deferred: deferred(4),
    identity: identity(5),
  },
};

export const PLAN = {
  name: "PlanResourceChange",
  request: {
    type: text(1),
    state: value(2),
    proposed: value(3),
    config: value(4),
    private: bytes(5),
    meta: value(6),
    capabilities: capabilities(7),
    identity: identity(8),
  },
  response: {
    state: value(1),
    requiresReplace: repeated(nested(2, ATTRIBUTE_PATH)),
    private: bytes(3),
    diagnostics: diagnostics(4),
    legacy: flag(5),
    deferred: deferred(6),
    identity: identity(7),
  },
};

export const APPLY = {
  name: "ApplyResourceChange",
  request: {
    type: text(1),
    prior: value(2),
    state: value(3),
    config: value(4),
    private: bytes(5),
    meta: value(6),
    identity: identity(7),
  },
  response: { state: value(1), private: bytes(2), diagnostics: diagnostics(3), legacy: flag(4), identity: identity(5) },
};

export const IMPORT = {
  name: "ImportResourceState",
  request: { type: text(1), id: text(2), capabilities: capabilities(3), identity: identity(4) },
  response: {
    objects: repeated(nested(1, { type: text(1), state: value(2), private: bytes(3), identity: identity(4) })),
    diagnostics: diagnostics(2),
    deferred: deferred(3),
  },
};

export const MOVE = {
  name: "MoveResourceState",
  request: {
    sourceProvider: text(1),
    sourceType: text(2),
    version: integer(3),
    state: rawState(4),
    type: text(5),
    private: bytes(6),
    identity: rawState(7),
    identityVersion: integer(8),
  },
  response: { state: value(1), diagnostics: diagnostics(2), private: bytes(3), identity: identity(4) },
};

export const READ_DATA = {
  name: "ReadDataSource",
  request: { type: text(1), config: value(2), meta: value(3), capabilities: capabilities(4) },
  response: { state: value(1), diagnostics: diagnostics(2), deferred: deferred(3) },
};

export const OPEN = {
  name: "OpenEphemeralResource",
  request: { type: text(1), config: value(2), capabilities: capabilities(3) },
  response: {
    diagnostics: diagnostics(1),
    renewAt: timestamp(2),
    result: value(3),
    private: bytes(4),
    deferred: deferred(5),
  },
};

export const RENEW = {
  name: "RenewEphemeralResource",
  request: { type: text(1), private: bytes(2) },
  response: { diagnostics: diagnostics(1), renewAt: timestamp(2), private: bytes(3) },
};

export const RELEASE = {
  name: "CloseEphemeralResource",
  request: { type: text(1), private: bytes(2) },
  response: { diagnostics: diagnostics(1) },
};

export const VALIDATE_LIST = {
  name: "ValidateListResourceConfig",
  request: { ...validation.request, includesObjects: value(3), limit: value(4) },
  response: validation.response,
};

/** The reply is a stream of these. One may hold only diagnostics. */
export const LIST = {
  name: "ListResource",
  request: { type: text(1), config: value(2), includesObjects: flag(3), limit: integer(4) },
  response: { identity: identity(1), displayName: text(2), state: value(3), diagnostics: diagnostics(4) },
};

const actionRequest = { type: text(1), config: value(2), capabilities: capabilities(3) };

export const PLAN_ACTION = {
  name: "PlanAction",
  request: actionRequest,
  response: { diagnostics: diagnostics(1), deferred: deferred(2) },
};

/** The reply is a stream of these, of which the last is `completed`. */
export const INVOKE_ACTION = {
  name: "InvokeAction",
  request: actionRequest,
  response: {
    progress: optional(nested(1, { message: text(1) })),
    completed: optional(nested(2, { diagnostics: diagnostics(1) })),
  },
};

export const CALL_FUNCTION = {
  name: "CallFunction",
  request: { name: text(1), args: repeated(nested(2, DYNAMIC_VALUE)) },
  response: { result: value(1), error: optional(nested(2, { text: text(1), argument: optional(integer(2)) })) },
};

export const STOP = { name: "StopProvider", protocol5Name: "Stop", request: {}, response: {} };

export const STDIO_DATA = { data: text(2) };
