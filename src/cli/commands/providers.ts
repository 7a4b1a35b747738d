import { failure } from "../../diagnostics/diagnostic.ts";
import { loadWorkspaceConfiguration } from "../../engine/configuration.ts";
import { withProviderSchemas } from "../../engine/provider-schemas.ts";
import { openStore } from "../../engine/store.ts";
import { schemasJson } from "../../plan/json/schemas.ts";
import { readState } from "../../state/recovery.ts";
import { writeJson } from "../../values/json.ts";
import { printProviders } from "../../views/providers.ts";
import { defineCommand, type Session } from "../command.ts";
import { flag, type Parsed } from "../flags.ts";
import { variableFlags, variableOptions } from "../options.ts";

async function load(context: Session & Parsed<typeof variableFlags>) {
  const modules = await loadWorkspaceConfiguration(context.place, variableOptions(context));
  return { modules, state: await readState(await openStore(context.place, modules)) };
}

export const providersCommand = defineCommand({
  name: "providers",
  summary: "Show the providers that each module and the state need",
  flags: variableFlags,
  lacking: ["test-directory"],
  async run(context) {
    const { modules, state } = await load(context);
    context.terminal.out(printProviders(modules.root, state));
    return 0;
  },
});

export const providersSchemaCommand = defineCommand({
  name: "providers schema",
  summary: "Print the schemas of the providers in use",
  flags: { json: flag.boolean("Print JSON, which is the only format"), ...variableFlags },
  async run(context) {
    if (!context.flags.json) throw failure("The -json flag is required", "Schemas are printed only as JSON.");
    const { modules, state } = await load(context);
    context.terminal.out(`${writeJson(await withProviderSchemas(context.place, modules, state, schemasJson))}\n`);
    return 0;
  },
});
