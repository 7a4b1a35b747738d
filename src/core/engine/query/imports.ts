// Writes a `resource` and an `import` block for each object that a query found, so that the next plan imports them all
// and changes nothing. They are named as Terraform names them: the third object of list.aws_vpc.all[1] is aws_vpc.all_1_2.
import { diagnosticsOf, failure, listed, present, warning } from "../../../base/diagnostic.ts";
import { groupBy } from "../../../base/maps.ts";
import { isQueryFile } from "../../../config/sources.ts";
import { type Address, addressOf, blockOf, rootInstance } from "../../../language/addresses/address.ts";
import { type ProviderRef, providerBlockId, providerId } from "../../../language/addresses/provider.ts";
import { formatSource } from "../../../language/syntax/format.ts";
import { reveal, SECRET, type Value } from "../../../language/values/value.ts";
import { writeKey, writeValue } from "../../../language/write-hcl.ts";
import { storedJson } from "../../../providers/lifecycle/stored.ts";
import { CopyFinder } from "../../../secrets/copies.ts";
import { secretTexts } from "../../../secrets/search.ts";
import type { State } from "../../../state/state.ts";
import { progressOf } from "../../plan/progress.ts";
import type { LiveScope } from "../../planner/live-scope.ts";
import { importObject } from "../../planner/refresh.ts";
import type { Run } from "../../scope/run.ts";
import { all } from "../../scope/scope.ts";
import { generateBlocks, type ObjectToWrite } from "../generate/blocks.ts";
import type { FoundObject, Listing } from "./list.ts";

const MOST_NAMED = 20;

/** `config` is that of the list, whose secrets the object may repeat. */
type Target = Pick<Listing, "provider" | "config"> & { readonly found: FoundObject; readonly address: Address };

const identityKey = (provider: ProviderRef, type: string, json: string): string =>
  JSON.stringify([providerId(provider), type, Object.entries(JSON.parse(json) ?? {}).sort()]);

/** Two addresses must never manage one object, so one that the state or an earlier list has gets no target. */
function targetsOf(run: Run, { instances }: State, listings: readonly Listing[]): Target[] {
  const owners = new Map<string, Address>();
  for (const { address, provider, current } of instances.values())
    if (current?.identity) owners.set(identityKey(provider, address.block.type, current.identity.json), address);
  const taken = new Set([
    ...run.configuration.graph.resources.keys(),
    ...Array.from(instances.values(), ({ address }) => address.block.id),
  ]);
  const freeAddress = (type: string, name: string): Address => {
    let block = blockOf([], "managed", type, name);
    for (let attempt = 2; taken.has(block.id); attempt++) block = blockOf([], "managed", type, `${name}-${attempt}`);
    taken.add(block.id);
    return addressOf(block, rootInstance, null);
  };

  const [targets, skipped]: [Target[], Set<string>] = [[], new Set()];
  for (const siblings of groupBy(listings, ({ address }) => address.block.id).values()) {
    for (const [position, { address: list, provider, config, objects }] of siblings.entries()) {
      const { type, name } = list.block;
      for (const [index, found] of objects.entries()) {
        const key = identityKey(provider, type, storedJson(found.identity, found.identity.type));
        const owner = owners.get(key);
        if (owner) {
          skipped.add(owner.id);
          continue;
        }
        const address = freeAddress(type, list.key === null ? `${name}_${index}` : `${name}_${position}_${index}`);
        owners.set(key, address);
        targets.push({ found, address, provider, config });
      }
    }
  }
  if (skipped.size > 0) {
    const detail = `These objects are in the state already, or were found twice, and get no second address:\n${listed([...skipped], MOST_NAMED)}`;
    run.warn(warning("objects-are-not-generated-again", detail));
  }
  return targets;
}

/** A list may describe an object otherwise than an import does, and it is the import that the block has to fit. */
async function fetch({ scope, configuredProviders }: LiveScope, target: Target): Promise<ObjectToWrite> {
  const { found, address, provider, config } = target;
  const client = await configuredProviders.clientFor(address, provider);
  const handle = { address, ref: provider, client };
  const { object } = await scope.limited(address, () =>
    importObject(progressOf(), handle, { identity: found.identity }).catch((caught) => {
      const problems = diagnosticsOf(caught);
      if (found.value.kind === "null" || scope.run.signal?.aborted) throw caught;
      const detail = `${address.id} is written as it was listed, since its import failed: ${problems.map(({ summary }) => summary).join("; ")}.`;
      scope.run.warn(warning("listed-object-cannot-be-imported", detail));
      return { object: { value: found.value, identity: reveal(found.identity), private: undefined } };
    }),
  );
  const value = new CopyFinder(secretTexts(config)).markObject(object.value);
  return { address, provider, client, object: { ...object, value } };
}

function importText({ id }: Address, identity: Value): string {
  const lines = [...(identity.kind === "mapping" ? identity.entries : [])].flatMap(([name, part]) =>
    part.kind === "null"
      ? []
      : `${writeKey(name)} = ${part.deepMarks & SECRET ? "null # sensitive" : writeValue(part)}`,
  );
  const text = ["import {", `to = ${id}`, "identity = {", ...lines, "}", "}"].join("\n");
  return formatSource({ name: "generated.tf", text }).trimEnd();
}

/** Only `query` reads query files, so a plan would lack such a provider, or configure it otherwise. */
function warnOfQueryProviders({ configuration, warn }: Run, targets: readonly Target[]): void {
  for (const id of new Set(targets.map(({ provider }) => providerBlockId(provider)))) {
    const at = configuration.graph.providers.get(id)?.at;
    const detail =
      "The generated blocks use this provider block, which no plan reads. Move it to a .tf file, with what it refers to.";
    if (at && isQueryFile(at.file.name)) warn(warning("provider-is-configured-only-for-queries", detail, at));
  }
}

export async function withImportBlocks(
  live: LiveScope,
  state: State,
  listings: readonly Listing[],
): Promise<Listing[]> {
  const { run } = live.scope;
  const targets = targetsOf(run, state, listings);
  warnOfQueryProviders(run, targets);
  const resources = await generateBlocks(run, state, await all(targets.map((target) => fetch(live, target))));
  // Providers that have been told to stop refuse the drafts, which then fit nothing.
  if (run.signal?.aborted) throw failure("operation-cancelled", "The run was interrupted, so nothing was generated.");
  const blocks = new Map(
    targets.map(({ found, address }) => [
      found,
      {
        resource: present(resources.get(address.id), "a generated block"),
        import: importText(address, found.identity),
      },
    ]),
  );
  const lacking = targets.flatMap(({ found, address }) =>
    Object.values(blocks.get(found) ?? {}).some((text) => /= null # sensitive$/m.test(text)) ? address.id : [],
  );
  if (lacking.length > 0) {
    const detail = `No secret is written. Before you plan, put a value in place of each "null # sensitive" for:\n${listed(lacking, MOST_NAMED)}`;
    run.warn(warning("generated-blocks-lack-secrets", detail));
  }
  return listings.map((listing) => ({
    ...listing,
    objects: listing.objects.map((found) => ({ ...found, blocks: blocks.get(found) })),
  }));
}
