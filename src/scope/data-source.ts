import { noBlocks } from "../addresses/block-set.ts";
import { diagnosticsOf } from "../diagnostics/diagnostic.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import { readDataObject } from "../providers/lifecycle/read.ts";
import { absent, encodeStored, markedLike } from "../providers/lifecycle/stored.ts";
import { proposeDataState } from "../providers/rules/propose.ts";
import type { StoredObject } from "../state/state.ts";
import type { Value } from "../values/value.ts";
import { asWarning } from "./conditions.ts";
import { idIn } from "./frame.ts";
import type { Instance } from "./instance.ts";
import { nodeNamed } from "./names.ts";
import type { Scope } from "./scope.ts";

export type DataRead = { readonly value: Value; readonly stored: StoredObject };

function dataRead({ schema }: Channel, value: Value): DataRead {
  const standing = { tainted: false, dependencies: noBlocks, createBeforeDestroy: false };
  return { value, stored: encodeStored({ ...absent(schema), value }, schema, standing) };
}

export const readData = async (channel: Channel, config: Value): Promise<DataRead> =>
  dataRead(channel, await readDataObject(channel, config));

/** What is known of a data source that has not been read. */
export const unreadData = (channel: Channel, config: Value): DataRead =>
  dataRead(channel, markedLike(channel.schema.block, proposeDataState(channel.schema.block, config), config));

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
