import { failure } from "../../src/base/diagnostic.ts";
import { parseProviderSource } from "../../src/language/addresses/provider.ts";
import { identical } from "../../src/language/values/equality.ts";
import { parseJson } from "../../src/language/values/json.ts";
import { valueFromJson } from "../../src/language/values/json-codec.ts";
import { partAt } from "../../src/language/values/path.ts";
import { dynamicType, mapType, numberType, stringType } from "../../src/language/values/type.ts";
import { nullValue, objectValue, stringValue, unknownValue } from "../../src/language/values/value.ts";
import { attributeSchema, blockSchema, nestedBlock } from "../../src/providers/define-schema.ts";

const optional = (type, flags = {}) => attributeSchema({ type, optional: true, ...flags });
const computed = attributeSchema({ type: stringType, computed: true });
const name = attributeSchema({ type: stringType, required: true });

const rule = blockSchema({ attributes: { port: attributeSchema({ type: numberType, required: true }) } });

const BLOCKS = {
  managed: {
    fake_thing: blockSchema({
      attributes: {
        id: computed,
        name,
        immutable: optional(dynamicType),
        mutable: optional(dynamicType),
        tags: optional(mapType(stringType)),
        password: optional(stringType, { sensitive: true }),
        password_wo: optional(stringType, { writeOnly: true }),
      },
      blocks: { rule: nestedBlock({ nesting: "list", schema: rule, maxItems: 3 }) },
    }),
  },
  data: {
    fake_lookup: blockSchema({ attributes: { id: computed, name, mutable: optional(dynamicType) } }),
    fake_old: blockSchema({ attributes: { id: computed, name, zone: optional(stringType, { deprecated: true }) } }),
    fake_retired: blockSchema({ attributes: { id: computed, name }, deprecated: true }),
    fake_ruled: blockSchema({
      attributes: { id: computed, name },
      blocks: { rule: nestedBlock({ nesting: "list", schema: { ...rule, deprecated: true } }) },
    }),
  },
  ephemeral: { fake_token: blockSchema({ attributes: { name, token: computed } }) },
  action: {
    fake_ping: blockSchema({
      attributes: { name, mutable: optional(dynamicType), password_wo: optional(stringType, { writeOnly: true }) },
    }),
  },
};

const THING = BLOCKS.managed.fake_thing;

const schemas = {
  configuration: blockSchema({ attributes: { endpoint: optional(dynamicType) } }),
  meta: undefined,
  plansDestroy: true,
  movesState: false,
  resource: (mode, type) => BLOCKS[mode][type] && { version: 0, block: BLOCKS[mode][type], identity: undefined },
  resourceTypes: (mode) => Object.keys(BLOCKS[mode]),
  function: (wanted) =>
    wanted === "shout"
      ? {
          parameters: [{ name: "text", type: stringType, allowsNull: false, allowsUnknown: false }],
          returns: stringType,
        }
      : undefined,
  functionNames: () => ["shout"],
};

export const textAt = (object, key) => partAt(object, key)?.value;

const changed = (object, fields) => objectValue([...object.entries, ...Object.entries(fields)]);
const bare = (value) => ({ value, private: undefined, identity: undefined });
const fine = (fields = {}) => ({ problems: [], ...fields });
const refusal = (detail) => [{ severity: "error", summary: "The cloud refused", detail, path: undefined }];

/** A provider and the objects behind it. It records what it is asked to do, and fails where it is told to. */
export class Cloud {
  /** By id. */
  objects = new Map();
  /** Each create, update, delete and action, with the ticks at which it began and ended. */
  log = [];
  /** Every other call that is about an object, such as "refresh vm". */
  reads = [];
  /** By call, such as "create vm": "error", "partial" (an error that leaves an object) or "silence" (no answer). */
  failures = new Map();
  /** Fields that plans or results get, whatever was configured. By "plan NAME" or "apply NAME". */
  quirks = new Map();
  /** Awaited in the middle of each create, update and delete. */
  during = async (_call) => {};
  /** Awaited in the middle of each refresh. */
  duringRefresh = async (_name) => {};
  /** By the name of an object, that of another: the provider cannot plan the first until the second exists. */
  prerequisites = new Map();
  /** The names of objects that the provider puts off once, if it may. */
  hesitations = new Set();
  #tick = 0;
  #ids = 0;

  package = {
    source: parseProviderSource("hashicorp/fake"),
    version: "1.0.0",
    checksum: "fake",
    start: async () => this.#provider(),
  };

  get calls() {
    return this.log.map(({ call }) => call);
  }

  get names() {
    return Array.from(this.objects.values(), (object) => textAt(object, "name")).sort();
  }

  /** Takes on the objects of another cloud. */
  copy(other) {
    this.objects = new Map(other.objects);
    this.#ids = other.#ids;
  }

  clearCalls() {
    this.log = [];
    this.reads = [];
  }

  /** Makes an object behind the engine's back, and gives its id. */
  plant(objectName, id = `planted-${objectName}`) {
    this.objects.set(id, valueFromJson(parseJson(JSON.stringify({ id, name: objectName, rule: [] })), THING.type));
    return id;
  }

  idOf(objectName) {
    return [...this.objects].findLast(([, object]) => textAt(object, "name") === objectName)?.[0];
  }

  edit(objectName, fields) {
    const id = this.idOf(objectName);
    this.objects.set(id, changed(this.objects.get(id), fields));
  }

  #withQuirks(stage, object) {
    return changed(object, this.quirks.get(`${stage} ${textAt(object, "name")}`) ?? {});
  }

  async #apply({ prior, planned: { value: planned }, config }, endpoint) {
    const kind = prior.kind === "null" ? "create" : planned.kind === "null" ? "delete" : "update";
    const call = `${kind} ${textAt(kind === "delete" ? prior : planned, "name")}`;
    const id = kind === "create" ? `id-${++this.#ids}` : textAt(prior, "id");
    const entry = { call, kind, id, endpoint, config, began: ++this.#tick, ended: Infinity };
    this.log.push(entry);
    if (kind !== "create" && !this.objects.has(id)) throw new Error(`${call}: the object does not exist`);
    await this.during(call);
    entry.ended = ++this.#tick;

    const fault = this.failures.get(call);
    const problems = fault ? refusal(`${call} with password ${textAt(config, "password")}`) : [];
    if (fault === "error" || (fault === "partial" && kind !== "create")) return { problems, object: bare(prior) };
    const result = kind === "delete" ? planned : this.#withQuirks("apply", changed(planned, { id: stringValue(id) }));
    if (kind === "delete") this.objects.delete(id);
    else this.objects.set(id, result);
    if (fault === "silence")
      throw failure(
        { code: "the-provider-went-away", summary: "The provider went away" },
        `There was no answer to ${call}.`,
      );
    return { problems, object: bare(result), legacy: false };
  }

  async #invoke(config, endpoint, onProgress) {
    const call = `invoke ${textAt(config, "name")}`;
    const entry = { call, kind: "invoke", endpoint, config, began: ++this.#tick, ended: Infinity };
    this.log.push(entry);
    onProgress(`pinging with ${textAt(config, "password_wo")}`);
    await this.during(call);
    entry.ended = ++this.#tick;
    const fault = this.failures.get(call);
    if (fault === "silence") throw failure("plugin-did-not-respond", `There was no answer to ${call}.`);
    return { problems: fault ? refusal(call) : [] };
  }

  #plan({ prior: { value: prior }, proposed }) {
    if (proposed.kind === "null") return fine({ planned: bare(proposed), requiresReplace: [], legacy: false });
    const replaces = prior.kind !== "null" && !identical(partAt(prior, "immutable"), partAt(proposed, "immutable"));
    const planned = prior.kind === "null" ? changed(proposed, { id: unknownValue(stringType) }) : proposed;
    const requiresReplace = replaces ? [[{ attribute: "immutable" }]] : [];
    return fine({ planned: bare(this.#withQuirks("plan", planned)), requiresReplace, legacy: false });
  }

  #provider() {
    let endpoint: unknown;
    let defers = false;
    const note = (verb, object) => this.reads.push(`${verb} ${textAt(object, "name")}`);
    return {
      schemas: async () => schemas,
      validateConfiguration: async () => fine(),
      configure: async (config, mayDefer) => {
        defers = mayDefer;
        if (endpoint) throw new Error("a provider was configured twice");
        endpoint = partAt(config, "endpoint");
        return fine();
      },
      validate: async () => fine(),
      upgrade: async (_, { json }) => fine({ value: valueFromJson(parseJson(json), THING.type) }),
      read: async (_, { value }) => {
        note("refresh", value);
        await this.duringRefresh(textAt(value, "name"));
        return fine({ object: bare(this.objects.get(textAt(value, "id")) ?? nullValue(THING.type)) });
      },
      plan: async (request) => {
        const planned = textAt(request.proposed, "name");
        const needed = this.prerequisites.get(planned);
        const hesitates = defers && this.hesitations.delete(planned);
        if (!hesitates && (!needed || this.idOf(needed))) return this.#plan(request);
        const [problem] = refusal(`There is no ${needed}`);
        return { problems: [defers ? { ...problem, summary: "Provider deferred a change" } : problem] };
      },
      apply: (request) => this.#apply(request, endpoint),
      import: async (type, { id }) =>
        fine({ objects: [{ type, ...bare(valueFromJson(parseJson(JSON.stringify({ id })), THING.type)) }] }),
      readData: async (_, config) => {
        note("read", config);
        return fine({ value: changed(config, { id: stringValue(this.idOf(textAt(config, "name")) ?? "none") }) });
      },
      open: async (_, config) => {
        note("open", config);
        const value = changed(config, { token: stringValue(`token-${this.reads.length}`) });
        return fine({ value, private: Buffer.from(textAt(config, "name")), renewAt: undefined });
      },
      release: async (_, lease) => {
        this.reads.push(`close ${lease.private}`);
        return fine();
      },
      planAction: async () => fine(),
      invoke: (_, config, onProgress) => this.#invoke(config, endpoint, onProgress),
      call: async (_, [text]) => ({ value: stringValue(text.value.toUpperCase()) }),
      interrupt: async () => {},
      close: async () => {},
    };
  }
}
