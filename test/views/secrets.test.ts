import fc from "fast-check";
import { expect, test } from "vitest";
import { Reporter } from "../../src/cli/reporter.ts";
import { diagnosticsOf } from "../../src/diagnostics/diagnostic.ts";
import { Engine } from "../../src/engine/engine.ts";
import { IncompletePlan } from "../../src/engine/planning.ts";
import { jsonFormat, textFormat } from "../../src/views/run-format.ts";
import { printState } from "../../src/views/state.ts";
import { plainStyle } from "../../src/views/style.ts";
import { project, thing } from "../cli/project.ts";
import { scratch } from "../support/scratch.ts";

/** Ways to wrap a value, each with the steps that lead back to it. */
const wrappers = fc.constantFrom(
  ["X", ""],
  ["[1, X]", "[1]"],
  ["{ key = X }", ".key"],
  ["tomap({ a = [X] })", '["a"][0]'],
  ["sensitive({ a = X })", ".a"],
);
const uses = fc.constantFrom(
  "X",
  '"before ${X} after"',
  "jsonencode({ a = X })",
  '"line\\n${X}"',
  "[[X]]",
  "tonumber(X)",
);

const configuration = ([wrapped, steps], use) => {
  const copy = use.replace("X", `terraform_data.holder.output${steps}`);
  return [
    'variable "token" {\n  sensitive = true\n}\n',
    thing("holder", `input = ${wrapped.replace("X", "var.token")}`),
    thing("user", `input = ${copy}`),
    `output "copy" {\n  value = ${copy}\n}\n`,
  ].join("");
};

/** All that a run would print, through the same reporter and formats as the command line. */
async function printed(workspace, format, options) {
  let text = "";
  const write = (more) => {
    text += more;
  };
  const reporter = new Reporter({ out: write, err: write }, format);
  try {
    const outcome = await workspace.planAndApply({ ...options, onEvent: reporter.event }, async (planned) => {
      reporter.hideSecretsOf(planned.plan);
      write(format.plan(planned));
      return true;
    });
    reporter.diagnostics(outcome.errors);
    write(
      format.outputs(outcome.state) + printState(outcome.state, await workspace.schemasFor(outcome.state), plainStyle),
    );
  } catch (caught) {
    if (caught instanceof IncompletePlan) reporter.hideSecretsOf(caught.planned.plan);
    reporter.diagnostics(diagnosticsOf(caught));
  }
  reporter.close();
  return text;
}

test("a secret that a provider copies is never printed, whatever is done with the copy", async () => {
  const secrets = fc.uniqueArray(fc.stringMatching(/^s3[a-z0-9]{8}$/), { minLength: 2, maxLength: 2 });
  const property = fc.asyncProperty(
    wrappers,
    uses,
    secrets,
    fc.boolean(),
    async (wrapper, use, [first, second], json) => {
      const workspace = new Engine({ directory: scratch({ "main.tf": configuration(wrapper, use) }), env: {} });
      const format = json ? jsonFormat() : textFormat(plainStyle, { compactWarnings: false });
      for (const [text, mode] of [[first], [first], [second], [second, "destroy"]]) {
        const output = await printed(workspace, format, { mode, variables: [{ name: "token", text }] });
        expect(output).toContain("terraform_data.holder");
        for (const secret of [first, second]) expect(output).not.toContain(secret);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("nor is one that a provisioner echoes, or one too short to search for", () => {
  const { apply, must } = project(
    'variable "token" {\n  sensitive = true\n}\nvariable "pin" {\n  type = number\n  sensitive = true\n}\n' +
      thing("holder", "input = var.token") +
      thing("pin", "input = var.pin") +
      thing("user", 'provisioner "local-exec" { command = "echo ${terraform_data.holder.output}" }'),
  );
  const { stdout } = apply("-var=token=made-up-secret", "-var=pin=42");
  expect(stdout).toContain("(local-exec): (sensitive value)");
  expect(stdout).not.toContain("made-up");
  expect(must("state", "show", "terraform_data.pin").stdout).toContain("output = (sensitive value)");
});
