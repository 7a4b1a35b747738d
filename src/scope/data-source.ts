import { noBlocks } from "../addresses/block-set.ts";
import { diagnosticsOf } from "../diagnostics/diagnostic.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import { readDataObject } from "../providers/lifecycle/read.ts";
import { absent, encodeStored } from "../providers/lifecycle/stored.ts";
import type { StoredObject } from "../state/state.ts";
import type { Value } from "../values/value.ts";
import { asWarning } from "./conditions.ts";
import { idIn } from "./frame.ts";
import type { Instance } from "./instance.ts";
import { nodeNamed } from "./names.ts";
import type { Scope } from "./scope.ts";

export type DataRead = { readonly value: Value; readonly stored: StoredObject };

export async function readData(channel: Channel, config: Value): Promise<DataRead> {
  const value = await readDataObject(channel, config);
  const standing = { tainted: false, dependencies: noBlocks, createBeforeDestroy: false };
  return { value, stored: encodeStored({ ...absent(channel.schema), value }, channel.schema, standing) };
}

/** A data source inside a `check` block cannot fail a run. Its errors are warnings, and fail the check. */
export async function toleratingCheckFailure(
  scope: Scope,
  { node, frame }: Instance,
  read: () => Promise<DataRead>,
): Promise<DataRead | undefined> {
  try {
    return await read();
  } catch (caught) {
    if (node.resource.check === undefined) throw caught;
    const problems = diagnosticsOf(caught);
    for (const problem of problems) scope.run.warn(asWarning(problem));
    const check = nodeNamed(scope.run, frame, `check.${node.resource.check}`);
    scope.checks.settle(check, idIn(frame, check), [
      problems.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n"),
    ]);
    return undefined;
  }
}
