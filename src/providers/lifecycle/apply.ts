import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { formatPath } from "../../values/path.ts";
import { reveal, type Value } from "../../values/value.ts";
import { unknownsToNull, withoutWriteOnly, writeOnlyPaths } from "../rules/objects.ts";
import { resultViolations } from "../rules/result-violations.ts";
import type { Channel } from "./channel.ts";
import { blamed, diagnose, providerFault, withSecrets } from "./problems.ts";
import { absent, type LiveObject, markedLike, remote, withValue } from "./stored.ts";

/** `object` is what exists now, as far as anyone knows, and must be stored even when there are errors. */
export type Applied = { readonly object: LiveObject; readonly errors: readonly Diagnostic[] };

const INCONSISTENT = "Provider produced inconsistent result after apply";

/** The older SDK swaps null and empty all the time. Only a value that became another is worth a word. */
function reportLegacyDrift({ blame }: Channel, violations: readonly string[]): void {
  const changed = violations.filter((violation) => violation.endsWith("differs from the plan"));
  if (changed.length === 0) return;
  const detail = `The provider's older SDK allows this, and what it returned is stored:\n  ${changed.join("\n  ")}`;
  blame.warn({ ...blamed("Provider changed a planned value", detail, blame), severity: "warning" });
}

/** Creates or updates an object. It rejects only if no answer came. */
export async function applyPut(
  channel: Channel,
  prior: LiveObject,
  planned: LiveObject,
  config: Value,
): Promise<Applied> {
  const { provider, type, meta } = channel;
  const { block } = channel.schema;
  const blame = withSecrets(channel.blame, config, prior.value, planned.value);
  const reply = await provider.apply({
    type,
    prior: reveal(prior.value),
    planned: remote(planned),
    config: reveal(config),
    meta,
  });
  const errors = diagnose(reply, blame);
  const { value, identity } = reply.object;
  if (value.kind === "null" || value.kind === "unknown") {
    const fault = providerFault(INCONSISTENT, ["The object was planned to exist, but is absent"], blame);
    return { object: prior, errors: errors.length > 0 ? errors : [fault] };
  }

  const mismatches = resultViolations(block, planned.value, value);
  const violations = [
    ...(value.whollyKnown && identity?.whollyKnown !== false ? [] : ["The object still has unknown values"]),
    ...writeOnlyPaths(block, value).map((path) => `${formatPath(path)} is write-only, but has a value`),
    ...(reply.legacy ? [] : mismatches),
  ];
  if (errors.length === 0 && violations.length > 0) errors.push(providerFault(INCONSISTENT, violations, blame));
  else if (errors.length === 0) reportLegacyDrift(channel, mismatches);
  const storable = withoutWriteOnly(block, unknownsToNull(value));
  return { object: withValue(reply.object, markedLike(block, storable, planned.value)), errors };
}

/** Deletes an object. It rejects only if no answer came. */
export async function applyDelete(channel: Channel, prior: LiveObject): Promise<Applied> {
  const { provider, type, meta, schema } = channel;
  const blame = withSecrets(channel.blame, prior.value);
  const planned = remote({ ...absent(schema), private: prior.private, identity: prior.identity });
  const reply = await provider.apply({ type, prior: reveal(prior.value), planned, config: planned.value, meta });
  const errors = diagnose(reply, blame);
  const { value } = reply.object;
  if (value.kind === "null") return { object: errors.length > 0 ? prior : absent(schema), errors };
  if (errors.length === 0)
    errors.push(providerFault(INCONSISTENT, ["The object is still there after its delete"], blame));
  if (value.kind === "unknown") return { object: prior, errors };
  const left = markedLike(schema.block, withoutWriteOnly(schema.block, unknownsToNull(value)), prior.value);
  return { object: { ...reply.object, identity: reply.object.identity ?? prior.identity, value: left }, errors };
}
