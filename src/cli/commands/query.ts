import { printListings, streamListing, streamListStart } from "../../views/query.ts";
import { defineCommand } from "../command.ts";
import { streamFlags } from "../display.ts";
import { flag } from "../flags.ts";
import { runFlags, variableFlags, variableOptions } from "../options.ts";

export const queryCommand = defineCommand({
  name: "query",
  summary: "Find existing objects with the list blocks of .tfquery.hcl files",
  details: "It takes no lock, and changes neither the state nor any object.",
  flags: {
    generateConfigOut: flag.text("FILE", "Write a resource and an import block for each object, to this new file"),
    ...variableFlags,
    parallelism: runFlags.parallelism,
    json: streamFlags.json,
  },
  async run(context) {
    const { flags, workspace, terminal, reporter, style, signal } = context;
    const { listings, errors } = await workspace.query(
      {
        ...variableOptions(context),
        parallelism: flags.parallelism,
        signal,
        onEvent: reporter.event,
        onListStart: flags.json ? (call) => terminal.out(streamListStart(call)) : undefined,
      },
      flags.generateConfigOut || undefined,
    );
    terminal.out(flags.json ? listings.map(streamListing).join("") : printListings(listings, style));
    reporter.diagnostics(errors);
    return errors.length > 0 ? 1 : 0;
  },
});
