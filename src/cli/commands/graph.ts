import { failure } from "../../diagnostics/diagnostic.ts";
import { loadWorkspaceConfiguration } from "../../engine/configuration.ts";
import { decodePlan } from "../../plan/file.ts";
import { operationPicture, resourcePicture } from "../../views/graph/pictures.ts";
import { printDot, printMermaid } from "../../views/graph/print.ts";
import { defineCommand } from "../command.ts";
import { readSavedFile } from "../files.ts";
import { flag } from "../flags.ts";
import { variableFlags, variableOptions } from "../options.ts";

export const graphCommand = defineCommand({
  name: "graph",
  summary: "Draw what depends on what, as DOT or Mermaid",
  details: "An arrow leads from a resource or an operation to what it waits for.",
  flags: {
    format: flag.choice(["dot", "mermaid"], "The language of the drawing (default dot)"),
    plan: flag.text("FILE", "Draw the operations of this saved plan, and not the resources"),
    var: variableFlags.var,
    varFile: variableFlags.varFile,
  },
  lacking: ["type", "draw-cycles", "module-depth", "verbose"],
  async run(context) {
    const { flags, given, place, workspace, terminal } = context;
    const print = flags.format === "mermaid" ? printMermaid : printDot;
    if (flags.plan !== undefined) {
      if (given.some(({ key }) => key.startsWith("var"))) {
        throw failure(
          "Invalid combination of arguments",
          "A saved plan carries its variables. Drop -var and -var-file.",
        );
      }
      terminal.out(print(operationPicture(decodePlan(readSavedFile(flags.plan, "Failed to load the plan file")))));
      return 0;
    }
    // Standard output is the drawing alone, so nothing is asked.
    const options = variableOptions({ ...context, flags: { ...flags, input: false } });
    const loaded = await loadWorkspaceConfiguration(place, options);
    terminal.out(print(resourcePicture(loaded.configuration(), await workspace.state(options))));
    return 0;
  },
});
