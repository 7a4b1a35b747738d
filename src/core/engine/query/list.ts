import { type Failure, failure, warning } from "../../../base/diagnostic.ts";
import type { Range } from "../../../base/source.ts";
import type { Address } from "../../../language/addresses/address.ts";
import type { ProviderRef } from "../../../language/addresses/provider.ts";
import { nullValue, objectValue, stringValue, tupleValue, type Value } from "../../../language/values/value.ts";
import { checkReply, withSecrets } from "../../../providers/lifecycle/problems.ts";
import type { ResourceClient } from "../../../providers/lifecycle/resource-client.ts";
import { marked, markedLike } from "../../../providers/lifecycle/stored.ts";
import { configIn } from "../../../providers/list-schema.ts";
import type { ListedObject } from "../../../providers/provider.ts";
import { normalizeLegacy } from "../../../providers/rules/objects.ts";
import { partOf } from "../../../providers/rules/walk.ts";
import type { ResourceSchema } from "../../../providers/schema.ts";
import { CopyFinder } from "../../../secrets/copies.ts";
import { secretTexts } from "../../../secrets/search.ts";
import type { LiveScope } from "../../planner/live-scope.ts";
import { type Instance, validConfig } from "../../scope/instance.ts";

const DEFAULT_LIMIT = 100;

/** The blocks that import an object, as text. */
type ImportBlocks = { readonly resource: string; readonly import: string };

/** Each value has the marks of its secrets. `value` is null unless the whole object was asked for. */
export type FoundObject = {
  readonly displayName: Value;
  readonly identity: Value;
  readonly value: Value;
  readonly blocks?: ImportBlocks | undefined;
};

/** One instance of a `list` block. `config` is null if it has no such block. */
export type ListCall = { readonly address: Address; readonly config: Value };

export type Listing = ListCall & {
  readonly provider: ProviderRef;
  readonly identityVersion: number;
  readonly objects: readonly FoundObject[];
};

export type ListOptions = {
  /** Asks for whole objects, whatever `include_resource` says. */
  readonly needsObjects: boolean;
  onStart(call: ListCall): void;
};

/** Undefined if the block sets none. */
function limitIn(block: Value, { diagnosticContext }: ResourceClient): number | undefined {
  const limit = partOf(block, "limit");
  if (limit.kind !== "number") return undefined;
  if (typeof limit.value === "number" && Number.isSafeInteger(limit.value) && limit.value >= 0) return limit.value;
  const at = diagnosticContext.locate([{ attribute: "limit" }]);
  throw failure("invalid-limit-argument", "The limit must be a whole number that is not negative.", at);
}

/** A provider sees no marks, so it may repeat a secret argument in anything that it finds. */
function markedObjects(objects: readonly ListedObject[], { block }: ResourceSchema, config: Value): FoundObject[] {
  const finder = new CopyFinder(secretTexts(config));
  return objects.map(({ displayName, identity, value }) => ({
    displayName: finder.mark(stringValue(displayName)),
    identity: finder.markObject(identity),
    value: value.kind === "null" ? value : markedLike(block, normalizeLegacy(block, value), nullValue(), [config]),
  }));
}

/** Asks the provider for the objects of one instance. `value` is what a reference to the instance gives. */
export async function runList(
  live: LiveScope,
  instance: Instance,
  { needsObjects, onStart }: ListOptions,
): Promise<{ listing: Listing; value: Value }> {
  const { scope, configuredProviders } = live;
  const { address, node } = instance;
  const provider = await configuredProviders.refFor(node, instance);
  const client = await configuredProviders.clientFor(address, provider);
  const { type, schema, diagnosticContext } = client;
  const objectSchema = scope.run.providers.resource(provider.source, { mode: "managed", type });

  return scope.limited(address, async () => {
    const block = marked(schema.block, await validConfig(scope, instance, client));
    if (!block.whollyKnown) throw notKnown(`The arguments of ${address.id} use`, node.at);
    const [config, limit, flag] = [partOf(block, "config"), limitIn(block, client), partOf(block, "include_resource")];
    const includes = flag.kind === "bool" && flag.value;
    const request = {
      type,
      config: configIn(schema, block),
      includesObjects: includes || needsObjects,
      limit: limit ?? DEFAULT_LIMIT,
    };
    onStart({ address, config });
    const reply = limit === 0 ? { objects: [], problems: [] } : await client.provider.list(request);
    // A provider that is told to stop may end its stream as if there were no more.
    if (scope.run.signal?.aborted) throw failure("operation-cancelled", "The run was interrupted during this query.");
    const objects = markedObjects(
      checkReply(reply, withSecrets(diagnosticContext, block)).objects,
      objectSchema,
      config,
    );
    if (limit === undefined && objects.length === DEFAULT_LIMIT) {
      const detail = `${address.id} stopped at the default limit of ${DEFAULT_LIMIT} objects. To see more, set its limit.`;
      scope.run.warn(warning("list-may-be-incomplete", detail, node.at));
    }
    for (const { value } of objects) scope.run.redactor.learn(value);
    const data = objects.map(({ displayName, identity, value }) =>
      objectValue([
        ["display_name", displayName],
        ["identity", identity],
        ["state", includes ? value : nullValue(value.type)],
      ]),
    );
    return {
      listing: { address, config, provider, identityVersion: objectSchema.identity?.version ?? 0, objects },
      value: objectValue([
        ["config", config],
        ["data", tupleValue(data)],
      ]),
    };
  });
}

/** `subject` ends in a verb, such as "The arguments of X use". */
export const notKnown = (subject: string, at: Range | undefined): Failure =>
  failure("query-is-not-known", `${subject} a value that only an apply can give. Apply first, or write the value.`, at);
