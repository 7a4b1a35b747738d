import { parseSelector, type Selector } from "../addresses/selector.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { PlanRequest } from "../planner/planning.ts";
import type { PlanOptions } from "./options.ts";

const selectorsOf = (texts: readonly string[] = []): Selector[] => [...new Set(texts)].map(parseSelector);

/** Parses the addresses in the options, and refuses the options that contradict one another. */
export function requestOf({ mode = "normal", refresh = true, ...lists }: PlanOptions): PlanRequest {
  const [targets, excludes, replace] = [
    selectorsOf(lists.targets),
    selectorsOf(lists.excludes),
    selectorsOf(lists.replace),
  ];
  if (targets.length > 0 && excludes.length > 0) {
    throw failure("Invalid combination of arguments", "A plan has either targets or exclusions, never both.");
  }
  if (mode === "refresh-only" && !refresh) {
    throw failure("Incompatible refresh options", "A refresh-only plan that does not refresh would do nothing.");
  }
  if (mode !== "normal" && replace.length > 0) {
    throw failure("Unsupported plan mode", `-replace has no meaning in a ${mode} plan.`);
  }
  for (const { text, pattern } of replace) {
    if (pattern.resource?.mode === "managed") continue;
    throw failure(`Invalid force-replace address "${text}"`, "Only an instance of a managed resource can be replaced.");
  }
  return { mode, refresh, targets, excludes, replace };
}
