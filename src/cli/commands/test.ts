import { writeFile } from "node:fs/promises";
import { onDisk } from "../../backends/files.ts";
import type { TestEvent } from "../../testing/results.ts";
import { printJunit } from "../../views/testing/junit.ts";
import { streamTestEvent, streamTestSummary } from "../../views/testing/stream.ts";
import { printTestEvent, printTestSummary } from "../../views/testing/text.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { runFlags, streamFlags, testDirectoryFlags, variableFlags, variableOptions } from "../options.ts";

export const testCommand = defineCommand({
  name: "test",
  summary: "Run the module's .tftest.hcl files",
  details:
    "Unless they only plan or use mocks, tests create real objects, and destroy them when their file ends. They never touch the module's own state.",
  flags: {
    filter: flag.list("FILE", "Run only this test file; may be repeated"),
    ...testDirectoryFlags,
    verbose: flag.boolean("Print the plan or the state of each run"),
    junitXml: flag.text("FILE", "Also write the results to this file, as JUnit XML"),
    var: variableFlags.var,
    varFile: variableFlags.varFile,
    parallelism: runFlags.parallelism,
    ...streamFlags,
  },
  lacking: ["cloud-run", "json-into"],
  async run(context) {
    const { flags, place, terminal, style, signal } = context;
    const { filter, testDirectory, verbose, junitXml, parallelism, json } = flags;
    const onEvent = (event: TestEvent): void => {
      const { out, err } = json
        ? { out: streamTestEvent(event, verbose), err: "" }
        : printTestEvent(event, verbose, style);
      terminal.out(out);
      if (err) terminal.err(err);
    };
    const { variables } = variableOptions({ ...context, flags: { ...flags, input: false } });
    const { TestSuite } = await import("../../testing/suite.ts");
    const suite = new TestSuite(place, { filter, testDirectory, variables, parallelism, signal, onEvent });
    // A second interrupt ends the process at once, and the states are only in its memory.
    process.once("exit", () => {
      for (const left of suite.abandon()) onEvent({ kind: "leftovers", ...left });
      terminal.flush();
    });

    const report = await suite.run();
    terminal.out(json ? streamTestSummary(report) : printTestSummary(report, style));
    if (junitXml) {
      const write = () => writeFile(junitXml, printJunit(report));
      await onDisk("Failed to write the JUnit report", `${junitXml} cannot be written`, write);
    }
    return report.status === "pass" ? 0 : 1;
  },
});
