import type { Configuration } from "../config/configuration.ts";
import type { Node } from "../config/node.ts";
import { type Diagnostic, error, isError } from "../diagnostics/diagnostic.ts";
import { conditionsOf } from "../scope/check-ledger.ts";
import type { Expectation } from "./files/test-file.ts";

const FAILED_CONDITIONS = new Set([
  "invalid-value-for-variable",
  "resource-precondition-failed",
  "resource-postcondition-failed",
  "module-output-value-precondition-failed",
  "check-block-assertion-failed",
  "check-block-assertion-known-after-apply",
]);

/** The block whose condition a diagnostic reports as failed. A condition that cannot be evaluated has not failed. */
function originOf({ code, at, address = "" }: Diagnostic, { graph }: Configuration): Node | undefined {
  if (FAILED_CONDITIONS.has(code)) {
    const origin = graph.nodes.find((node) => conditionsOf(node).some(({ condition }) => condition.range === at));
    if (origin?.kind !== "resource" || origin.resource.check === undefined) return origin;
  }
  const source = graph.resources.get(address.replace(/\[[^\]]*\]/g, ""));
  return source?.resource.check === undefined
    ? undefined
    : graph.named.get(source.tree)?.get(`check.${source.resource.check}`);
}

/** Whether it is a check block's, which only warns in a real run. */
export const isOfCheck = (diagnostic: Diagnostic, configuration: Configuration): boolean =>
  originOf(diagnostic, configuration)?.kind === "check";

export type Sifted = {
  /** What nobody expected. A check block's warning is an error here. */
  readonly unexpected: readonly Diagnostic[];
  /** The expected failures that stopped the work. */
  readonly stoppers: readonly Diagnostic[];
  readonly missing: readonly Diagnostic[];
};

/** Sets what a plan or an apply reported against `expect_failures`. */
export function sift(
  all: readonly Diagnostic[],
  expected: readonly Expectation[],
  configuration: Configuration,
): Sifted {
  const met = new Set<Expectation>();
  const [unexpected, stoppers]: [Diagnostic[], Diagnostic[]] = [[], []];
  for (const diagnostic of all) {
    const origin = originOf(diagnostic, configuration);
    const matching = expected.filter(
      ({ name, instance }) => name === origin?.id && (instance === undefined || instance === diagnostic.address),
    );
    for (const one of matching) met.add(one);
    if (matching.length === 0)
      unexpected.push(origin?.kind === "check" ? { ...diagnostic, severity: "error" } : diagnostic);
    else if (isError(diagnostic)) stoppers.push(diagnostic);
  }
  const missing = expected
    .filter((one) => !met.has(one))
    .map(({ name, instance = name, at }) =>
      error("Missing expected failure", `A condition of ${instance} was expected to fail, and none did.`, at),
    );
  return { unexpected, stoppers, missing };
}
