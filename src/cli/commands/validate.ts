import { diagnosticsOf, isError } from "../../diagnostics/diagnostic.ts";
import { validateTests } from "../../testing/inspect.ts";
import { distinct } from "../../views/diagnostics.ts";
import { printValid, printValidationAsJson } from "../../views/validation.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { testDirectoryFlags } from "../options.ts";

export const validateCommand = defineCommand({
  name: "validate",
  summary: "Check the configuration, without reading the state or any real object",
  flags: {
    json: flag.boolean("Print the result as JSON"),
    noTests: flag.boolean("Do not check the test files"),
    ...testDirectoryFlags,
  },
  lacking: ["query", "var", "var-file"],
  async run({ flags, workspace, place, terminal, reporter, style }) {
    const thrown = await workspace.validate(reporter.event).then(() => [], diagnosticsOf);
    const checksTests = !flags.noTests && thrown.length === 0;
    const inTests = checksTests ? await validateTests(place, flags.testDirectory).catch(diagnosticsOf) : [];
    const diagnostics = distinct([...reporter.takeWarnings(), ...thrown, ...inTests]);
    const valid = !diagnostics.some(isError);
    if (flags.json) terminal.out(printValidationAsJson(diagnostics));
    else {
      reporter.diagnostics(diagnostics);
      if (valid) terminal.out(printValid(diagnostics.length > 0, style));
    }
    return valid ? 0 : 1;
  },
});
