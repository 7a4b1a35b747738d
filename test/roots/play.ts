// Plays the example pipelines on this machine: their commands run, and the steps that other people's actions do are
// stood in for. It knows only the expressions that the examples use, and fails on any other.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { cleanEnv } from "../cli/project.ts";
import { scratch } from "../support/scratch.ts";
import { PLUMB } from "../support/tools.ts";

export const EXAMPLES = fileURLToPath(new URL("../../examples/ci", import.meta.url));

export const example = (name) => parse(readFileSync(join(EXAMPLES, name), "utf8"));

/** A shell in the repository. `terraform` is plumb too, and `gh` keeps the comment that it is given. */
export function shellIn(directory) {
  const plumb = `#!/bin/sh\nexec "${process.execPath}" "${PLUMB}" "$@"\n`;
  const home = scratch({
    "bin/plumb": plumb,
    "bin/terraform": plumb,
    "bin/gh": '#!/bin/sh\ncp "$5" "$RUNNER_TEMP/comment"\n',
  });
  const base = { ...cleanEnv, PATH: `${home}/bin:${cleanEnv.PATH}`, RUNNER_TEMP: home };
  const read = (name) => (existsSync(join(home, name)) ? readFileSync(join(home, name), "utf8") : "");
  const run = (script, env) =>
    spawnSync("bash", ["-ec", script], { cwd: directory, env: { ...base, ...env }, encoding: "utf8" });
  return { directory, home, read, run };
}

function evaluate(text, context) {
  const [, left, operator, right] = /^(\S+) ([!=]=) '(.*)'$/.exec(text) ?? [];
  if (operator) return (evaluate(left, context) === right) === (operator === "==");
  const [, json] = /^fromJSON\((.*)\)$/.exec(text) ?? [];
  if (json) return JSON.parse(evaluate(json, context));
  if (text === "always()" || text === "!cancelled()") return true;
  if (text.startsWith("!contains(needs.*.result, 'failure')")) {
    return Object.values(context.needs).every(({ result }) => result !== "failure");
  }
  if (!/^[\w.]+$/.test(text)) throw new Error(`unknown expression ${text}`);
  return text.split(".").reduce((value, name) => value?.[name], context);
}

const bare = (text) => text.replace(/^\$\{\{ (.*) \}\}$/, "$1");

const filled = (settings, context) =>
  Object.fromEntries(
    Object.entries(settings ?? {}).map(([name, text]) => [
      name,
      String(text).replace(/\$\{\{ (.*?) \}\}/g, (_, inner) => evaluate(inner, context) ?? ""),
    ]),
  );

/** Without a status function, a condition also requires that all before it succeeded. */
const admits = (condition, succeeded, context) =>
  (succeeded || /always\(|cancelled\(/.test(condition ?? "")) && (!condition || evaluate(bare(condition), context));

function playSteps(shell, workflow, job, outer) {
  const context = { ...outer, steps: {} };
  let succeeded = true;
  for (const step of job.steps.values()) {
    if (!admits(step.if, succeeded, context)) continue;
    const { name, path } = filled(step.with, context);
    if (step.uses?.startsWith("actions/upload-artifact") && existsSync(join(shell.directory, path))) {
      cpSync(join(shell.directory, path), join(shell.home, "results", name), { recursive: true });
      rmSync(join(shell.directory, path), { recursive: true });
    }
    if (!step.run) continue;
    rmSync(join(shell.home, "output"), { force: true });
    const files = { GITHUB_OUTPUT: join(shell.home, "output"), GITHUB_STEP_SUMMARY: join(shell.home, "summary") };
    const { status } = shell.run(step.run, {
      ...files,
      ...filled({ ...workflow.env, ...job.env, ...step.env }, context),
    });
    succeeded &&= status === 0;
    const lines = shell.read("output").matchAll(/^(\w+)=(.*)$/gm);
    context.steps[step.id] = { outputs: Object.fromEntries(Array.from(lines, (line) => line.slice(1))) };
  }
  return { result: succeeded ? "success" : "failure", outputs: filled(job.outputs, context) };
}

const overall = (results) => ({ result: results.some(({ result }) => result === "failure") ? "failure" : "success" });

/** Gives the result of each job. */
export function playGithub(shell, name, given) {
  const workflow = example(`github/workflows/${name}`);
  const needs = {};
  for (const [id, job] of Object.entries(workflow.jobs)) {
    const context = { ...given, needs };
    const succeeded = [job.needs ?? []].flat().every((other) => needs[other].result === "success");
    if (!admits(job.if, succeeded, context)) needs[id] = { result: "skipped" };
    else if (job.uses) {
      const inner = playGithub(shell, job.uses.split("/").at(-1), { ...given, inputs: filled(job.with, context) });
      needs[id] = overall(Object.values(inner).map((result) => ({ result })));
    } else if (job.strategy) {
      const entries = evaluate(bare(job.strategy.matrix.job), context);
      needs[id] = overall(
        entries.map((entry) => playSteps(shell, workflow, job, { ...context, matrix: { job: entry } })),
      );
    } else needs[id] = playSteps(shell, workflow, job, context);
  }
  return Object.fromEntries(Object.entries(needs).map(([id, { result }]) => [id, result]));
}
