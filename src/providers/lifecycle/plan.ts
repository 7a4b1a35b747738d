import { Failure } from "../../diagnostics/diagnostic.ts";
import { identical } from "../../values/equality.ts";
import { formatPath, markedPaths, type Path } from "../../values/path.ts";
import { reveal, SENSITIVE, type Value } from "../../values/value.ts";
import { type Ignored, ignoreChanges, restoreIgnored } from "../rules/ignore-changes.ts";
import { withoutWriteOnly, writeOnlyPaths } from "../rules/objects.ts";
import { planViolations } from "../rules/plan-violations.ts";
import { proposeState } from "../rules/propose.ts";
import { replacePaths } from "../rules/replace-paths.ts";
import type { Channel } from "./channel.ts";
import { accept, providerFault, withSecrets } from "./problems.ts";
import { absent, type LiveObject, markedLike, remote, withValue } from "./stored.ts";

export type Proposal = {
  readonly planned: LiveObject;
  /** The changes that cannot be made in place. */
  readonly replacePaths: readonly Path[];
  /** What differs from the prior object. A change of marks alone needs no call to the provider. */
  readonly differs: "nothing" | "marks" | "value";
};

const spellMarks = (value: Value): string => JSON.stringify(markedPaths(value, SENSITIVE).map(formatPath));

/** Asks the provider what a configuration would make of an object, which is null for a create, and checks its answer. */
export async function planObject(
  channel: Channel,
  prior: LiveObject,
  written: Value,
  ignored: Ignored,
): Promise<Proposal> {
  const { provider, type, meta } = channel;
  const { block } = channel.schema;
  const blame = withSecrets(channel.blame, written, prior.value);
  const before = remote(prior);
  const config = ignoreChanges(block, before.value, reveal(written), ignored);
  const proposed = withoutWriteOnly(block, proposeState(block, before.value, config));
  const reply = accept(await provider.plan({ type, prior: before, proposed, config, meta }), blame);

  const value = reply.legacy ? restoreIgnored(before.value, reply.planned.value, ignored) : reply.planned.value;
  const violations =
    reply.legacy && value.kind === "mapping"
      ? writeOnlyPaths(block, value).map((path) => `${formatPath(path)} is write-only, but was planned`)
      : planViolations(block, before.value, config, value);
  if (violations.length > 0) throw new Failure([providerFault("Provider produced invalid plan", violations, blame)]);

  const planned = withValue(reply.planned, markedLike(block, value, written));
  const sameValue = value.whollyKnown && identical(before.value, value);
  return {
    planned,
    replacePaths: replacePaths(block, before.value, value, reply.requiresReplace),
    differs: !sameValue ? "value" : spellMarks(prior.value) === spellMarks(planned.value) ? "nothing" : "marks",
  };
}

/** Lets a provider that asks to see deletes object to one. Gives the private data for the delete. */
export async function planDelete(channel: Channel, prior: LiveObject): Promise<Uint8Array | undefined> {
  const { provider, type, meta, schema } = channel;
  const nothing = remote(absent(schema)).value;
  const blame = withSecrets(channel.blame, prior.value);
  const { planned } = accept(
    await provider.plan({ type, prior: remote(prior), proposed: nothing, config: nothing, meta }),
    blame,
  );
  if (planned.value.kind === "null") return planned.private;
  throw new Failure([providerFault("Provider produced invalid plan", ["A delete was planned with a value"], blame)]);
}
