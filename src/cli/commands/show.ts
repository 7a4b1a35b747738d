import { plannedJson } from "../../api/plans.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { isPlanFile } from "../../plan/file.ts";
import { stateJson } from "../../plan/json/state.ts";
import { parseState } from "../../state/tfstate.ts";
import { writeJson } from "../../values/json.ts";
import { printPlan } from "../../views/plan.ts";
import { printState } from "../../views/state.ts";
import { defineCommand } from "../command.ts";
import { readSavedFile } from "../files.ts";
import { flag } from "../flags.ts";
import { pageOf } from "../page.ts";

export const showCommand = defineCommand({
  name: "show",
  summary: "Show the current state, a state file or a saved plan",
  args: { usage: "[FILE]", most: 1 },
  flags: {
    json: flag.boolean("Print Terraform's JSON format, which holds sensitive values in clear"),
    html: flag.boolean("Print a saved plan as one web page, with guard's findings and without secrets"),
  },
  lacking: ["state", "plan", "config", "module", "show-sensitive", "var", "var-file"],
  async run(context) {
    const { flags, args, workspace, terminal, style } = context;
    const [path] = args;
    if (flags.html && flags.json) throw failure("Invalid combination of arguments", "Give -html or -json, not both.");
    const bytes =
      path === undefined ? undefined : readSavedFile(path, "Failed to read the given file as a state or plan file");
    if (bytes && isPlanFile(bytes)) {
      const planned = await workspace.loadPlan(bytes);
      if (flags.html) terminal.out(await pageOf(planned, context));
      else terminal.out(flags.json ? `${plannedJson(planned)}\n` : printPlan(planned, style));
      return 0;
    }
    if (flags.html) throw failure("Not a plan file", '-html shows a plan that "plumb plan -out=FILE" saved.');
    const state = bytes ? parseState(bytes.toString(), path ?? "") : await workspace.state();
    const schemas = await workspace.schemasFor(state);
    terminal.out(flags.json ? `${writeJson(stateJson(state, schemas))}\n` : printState(state, schemas, style));
    return 0;
  },
});
