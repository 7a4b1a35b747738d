import { Failure } from "../../base/diagnostic.ts";
import { identical } from "../../language/values/equality.ts";
import { formatPath, markedPaths, markPaths, type Path, valueAt } from "../../language/values/path.ts";
import { COPIED, reveal, SENSITIVE, type Value } from "../../language/values/value.ts";
import { copiedPaths } from "../../secrets/copies.ts";
import { type Ignored, ignoreChanges, restoreIgnored } from "../rules/ignore-changes.ts";
import { withoutWriteOnly, writeOnlyPaths } from "../rules/objects.ts";
import { planViolations } from "../rules/plan-violations.ts";
import { proposeState } from "../rules/propose.ts";
import { replacePaths } from "../rules/replace-paths.ts";
import { checkReply, providerFault, withSecrets } from "./problems.ts";
import type { ResourceClient } from "./resource-client.ts";
import { absent, type LiveObject, markedLike, remote, withValue } from "./stored.ts";

export type Proposal = {
  readonly planned: LiveObject;
  /** The changes that cannot be made in place. */
  readonly replacePaths: readonly Path[];
  /** What differs from the prior object. A change of marks alone needs no call to the provider. */
  readonly differs: "nothing" | "marks" | "value";
};

const sensitivePathsText = (value: Value): string =>
  value.deepMarks & SENSITIVE ? JSON.stringify(markedPaths(value, SENSITIVE).map(formatPath)) : "";

/** Asks the provider what a configuration would make of an object, which is null for a create, and checks its answer. */
export async function planObject(
  client: ResourceClient,
  prior: LiveObject,
  written: Value,
  ignored: Ignored,
): Promise<Proposal> {
  const { provider, type, meta } = client;
  const { block } = client.schema;
  const diagnosticContext = withSecrets(client.diagnosticContext, written, prior.value);
  const before = remote(prior);
  const config = ignoreChanges(block, before.value, reveal(written), ignored);
  const proposed = withoutWriteOnly(block, proposeState(block, before.value, config));
  const reply = checkReply(await provider.plan({ type, prior: before, proposed, config, meta }), diagnosticContext);

  const value = reply.legacy ? restoreIgnored(before.value, reply.planned.value, ignored) : reply.planned.value;
  const violations =
    reply.legacy && value.kind === "mapping"
      ? writeOnlyPaths(block, value).map((path) => `${formatPath(path)} is write-only, but was planned`)
      : planViolations(block, before.value, config, value);
  if (violations.length > 0)
    throw new Failure([providerFault("provider-produced-invalid-plan", violations, diagnosticContext)]);

  // An unknown that replaces a copied secret is probably one too. Marking it also hides the old values of all that use
  // it.
  const pending = copiedPaths(prior.value).filter((path) => valueAt(value, path)?.kind === "unknown");
  const markedValue = markPaths(markedLike(block, value, written, [prior.value]), pending, COPIED);
  const planned = withValue(reply.planned, markedValue);
  const sameValue = value.whollyKnown && identical(before.value, value);
  return {
    planned,
    replacePaths: replacePaths(block, before.value, value, reply.requiresReplace),
    differs: !sameValue
      ? "value"
      : sensitivePathsText(prior.value) === sensitivePathsText(planned.value)
        ? "nothing"
        : "marks",
  };
}

/**
 * Plans a delete with a provider that asks for that, so that it can refuse. Returns the private data for the delete.
 */
export async function planDelete(client: ResourceClient, prior: LiveObject): Promise<Uint8Array | undefined> {
  const { provider, type, meta, schema } = client;
  const nothing = remote(absent(schema)).value;
  const diagnosticContext = withSecrets(client.diagnosticContext, prior.value);
  const { planned } = checkReply(
    await provider.plan({ type, prior: remote(prior), proposed: nothing, config: nothing, meta }),
    diagnosticContext,
  );
  if (planned.value.kind === "null") return planned.private;
  throw new Failure([
    providerFault("provider-produced-invalid-plan", ["A delete was planned with a value"], diagnosticContext),
  ]);
}
