import { failure } from "../../base/diagnostic.ts";
import { parseActionAddress } from "../../language/addresses/parse.ts";
import { parseSelector, type Selector } from "../../language/addresses/selector.ts";
import type { PlanRequest } from "../plan/request.ts";
import type { PlanOptions } from "./options.ts";

const selectorsOf = (texts: readonly string[] = []): Selector[] => [...new Set(texts)].map(parseSelector);

/** As in Terraform, a plan that invokes an action is refresh-only, even if it does not refresh. */
function invokeRequest(address: string, options: PlanOptions): PlanRequest {
  const { mode, targets, excludes, only, replace, withDependents, minimalRefresh, refresh = true } = options;
  const given = {
    "-destroy": mode === "destroy",
    "-target": targets?.length,
    "-exclude": excludes?.length,
    "-only": only?.length,
    "-replace": replace?.length,
    "-with-dependents": withDependents,
    "-minimal-refresh": minimalRefresh,
  };
  const [conflict] = Object.entries(given).find(([, isGiven]) => isGiven) ?? [];
  if (conflict)
    throw failure(
      "invalid-combination-of-arguments",
      `-invoke runs one action and changes no object. Drop ${conflict}.`,
    );
  return { ...requestOf({ mode: "refresh-only" }), refresh, invoke: parseActionAddress(address) };
}

/** Parses the addresses in the options, and refuses the options that contradict one another. */
export function requestOf(options: PlanOptions): PlanRequest {
  if (options.invoke !== undefined) return invokeRequest(options.invoke, options);
  const { mode = "normal", refresh = true, minimalRefresh = false, withDependents = false } = options;
  const allowDeferral = (options.allowDeferral ?? false) && mode === "normal";
  const [targets, excludes] = [selectorsOf(options.targets), selectorsOf(options.excludes)];
  const [only, replace] = [selectorsOf(options.only), selectorsOf(options.replace)];
  if (withDependents && targets.length + only.length === 0)
    throw failure(
      "invalid-combination-of-arguments",
      "-with-dependents adds to what -only or -target selects. Give one.",
    );
  if (withDependents && mode !== "normal")
    throw failure("unsupported-plan-mode", `-with-dependents has no meaning in a ${mode} plan.`);
  if (withDependents && allowDeferral) {
    const detail =
      "A later round could not tell what depends on the changes of an earlier one. Drop -with-dependents or -allow-deferral.";
    throw failure("invalid-combination-of-arguments", detail);
  }
  if (minimalRefresh && (!refresh || mode === "refresh-only"))
    throw failure(
      "incompatible-refresh-options",
      "-minimal-refresh goes with neither -refresh=false nor -refresh-only.",
    );
  if (mode === "refresh-only" && !refresh) {
    throw failure("incompatible-refresh-options", "A refresh-only plan that does not refresh would do nothing.");
  }
  if (mode !== "normal" && replace.length > 0) {
    throw failure("unsupported-plan-mode", `-replace has no meaning in a ${mode} plan.`);
  }
  for (const { text, pattern } of replace) {
    if (pattern.resource?.mode === "managed") continue;
    throw failure(
      { code: "invalid-force-replace-address", summary: `Invalid force-replace address "${text}"` },
      "Only an instance of a managed resource can be replaced.",
    );
  }
  const reading = { refresh, minimalRefresh, rereads: new Set(options.rereads) };
  return { mode, ...reading, allowDeferral, targets, excludes, only, withDependents, replace };
}
