import { diagnosticsOf, isError } from "../../diagnostics/diagnostic.ts";
import { distinct } from "../../views/diagnostics.ts";
import { printValid, printValidationAsJson } from "../../views/validation.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";

export const validateCommand = defineCommand({
  name: "validate",
  summary: "Check the configuration, without reading the state or any real object",
  flags: { json: flag.boolean("Print the result as JSON") },
  lacking: ["no-tests", "test-directory", "query", "var", "var-file"],
  async run({ flags, workspace, terminal, reporter, style }) {
    const thrown = await workspace.validate(reporter.event).then(() => [], diagnosticsOf);
    const diagnostics = distinct([...reporter.takeWarnings(), ...thrown]);
    const valid = !diagnostics.some(isError);
    if (flags.json) terminal.out(printValidationAsJson(diagnostics));
    else {
      reporter.diagnostics(diagnostics);
      if (valid) terminal.out(printValid(diagnostics.length > 0, style));
    }
    return valid ? 0 : 1;
  },
});
