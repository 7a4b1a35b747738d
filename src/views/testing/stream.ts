import { type Diagnostic, isError } from "../../diagnostics/diagnostic.ts";
import { changesJson } from "../../plan/json/plan.ts";
import { stateJson } from "../../plan/json/state.ts";
import type { RunResult, TestEvent, TestReport } from "../../testing/results.ts";
import { isJsonObject, type Json, parseJson, type WritableJson, writeJson } from "../../values/json.ts";
import { distinct } from "../diagnostics.ts";
import { counted } from "../prose.ts";
import { type Fields, line } from "../stream.ts";
import { plainStyle } from "../style.ts";
import { diagnosticJson } from "../validation.ts";
import { countOf, printTestSummary, statusWord } from "./text.ts";

// The `-json` output of test: the messages of Terraform's machine-readable format.

const placeOf = (file: string, run?: string): Fields => ({ "@testfile": file, "@testrun": run });

const fileLine = (path: string, words: string, fields: Fields): string =>
  line("test_file", `${path}... ${words}`, { ...placeOf(path), test_file: { path, ...fields } });

const runLine = (path: string, run: string, words: string, fields: Fields): string =>
  line("test_run", `  "${run}"... ${words}`, { ...placeOf(path, run), test_run: { path, run, ...fields } });

const diagnosticLines = (diagnostics: readonly Diagnostic[], place: Fields): string =>
  distinct(diagnostics)
    .map((one) => {
      const [word, level] = isError(one) ? ["Error", "error"] : ["Warning", "warn"];
      return line("diagnostic", `${word}: ${one.summary}`, { ...place, diagnostic: diagnosticJson(one) }, level);
    })
    .join("");

const memberOf = (json: Json | undefined, name: string): Json | undefined =>
  isJsonObject(json) ? json.get(name) : undefined;

function productLine({ product }: RunResult, place: Fields): string {
  if (!product) return "";
  const { planned, state } = product;
  if (!state) {
    const { format_version, output_changes, resource_changes, resource_drift, relevant_attributes } = changesJson(
      planned.plan,
    );
    const plan = {
      plan_format_version: format_version,
      output_changes,
      resource_changes,
      resource_drift,
      relevant_attributes,
    };
    return line("test_plan", "-verbose flag enabled, printing plan", { ...place, test_plan: plan });
  }
  const whole = parseJson(writeJson(stateJson(state, planned.schemas)));
  const values = memberOf(whole, "values");
  const shown: WritableJson = {
    state_format_version: memberOf(whole, "format_version"),
    root_module: memberOf(values, "root_module") ?? {},
    outputs: memberOf(values, "outputs"),
  };
  return line("test_state", "-verbose flag enabled, printing state", { ...place, test_state: shown });
}

export function streamTestEvent(event: TestEvent, verbose: boolean): string {
  switch (event.kind) {
    case "found": {
      const counts = `${counted(event.runs.size, "file")} and ${counted([...event.runs.values()].flat().length, "run block")}`;
      return line("test_abstract", `Found ${counts}`, { test_abstract: event.runs });
    }
    case "file-started":
      return fileLine(event.file, "in progress", { progress: "starting" });
    case "teardown":
      return fileLine(event.file, "tearing down", { progress: "teardown" });
    case "file-ended":
      return fileLine(event.file, statusWord(event.status, plainStyle), { progress: "complete", status: event.status });
    case "run-started":
      return runLine(event.file, event.run, "in progress", { progress: "starting", elapsed: 0 });
    case "run-teardown":
      return runLine(event.file, event.run, "tearing down", { progress: "teardown", elapsed: 0 });
    case "problems":
      return diagnosticLines(event.diagnostics, placeOf(event.file));
    case "leftovers": {
      const { file, run, objects, savedTo } = event;
      const failed_resources = objects.map(({ address, deposed }) => ({ instance: address, deposed_key: deposed }));
      const fields = { ...placeOf(file, run), test_cleanup: { failed_resources, state_file: savedTo } };
      return line("test_cleanup", `${file}/${run} left resources that need to be cleaned up manually`, fields, "error");
    }
    case "run-ended": {
      const { file, result } = event;
      const { name, status } = result;
      const place = placeOf(file, name);
      const verdict = runLine(file, name, statusWord(status, plainStyle), { progress: "complete", status });
      return verdict + (verbose ? productLine(result, place) : "") + diagnosticLines(result.diagnostics, place);
    }
  }
}

export function streamTestSummary(report: TestReport): string {
  const runs = report.files.flatMap((file) => file.runs);
  return line("test_summary", printTestSummary(report, plainStyle).trim(), {
    test_summary: {
      status: report.status,
      passed: countOf(runs, "pass"),
      failed: countOf(runs, "fail"),
      errored: countOf(runs, "error"),
      skipped: countOf(runs, "skip"),
    },
  });
}
