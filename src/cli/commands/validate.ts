import { isError } from "../../base/diagnostic.ts";
import { distinct } from "../../views/diagnostics.ts";
import { printValid, printValidationAsJson } from "../../views/validation.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { givenVariableFlags, givenVariables, testDirectoryFlags } from "../options.ts";

export const validateCommand = defineCommand({
  name: "validate",
  summary: "Check the configuration, without reading the state or any real object",
  flags: {
    json: flag.boolean("Print the result as JSON"),
    noTests: flag.boolean("Do not check the test files"),
    query: flag.boolean("Check the .tfquery.hcl files too"),
    ...testDirectoryFlags,
    ...givenVariableFlags,
  },
  readOnly: true,
  async run(context) {
    const { flags, workspace, terminal, reporter, style } = context;
    const { noTests: skipsTests, testDirectory } = flags;
    const mistakes = await workspace.validate({
      ...givenVariables(context),
      onEvent: reporter.event,
      skipsTests,
      query: flags.query,
      testDirectory,
    });
    const diagnostics = distinct([...reporter.takeWarnings(), ...mistakes]);
    const valid = !diagnostics.some(isError);
    if (flags.json) terminal.out(printValidationAsJson(diagnostics));
    else {
      reporter.diagnostics(diagnostics);
      if (valid) terminal.out(printValid(diagnostics.length > 0, style));
    }
    return valid ? 0 : 1;
  },
});
