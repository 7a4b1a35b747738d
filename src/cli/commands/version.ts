import { formatSource } from "../../addresses/provider.ts";
import { LANGUAGE_VERSION, PLUMB_VERSION } from "../../addresses/release.ts";
import { diagnosticsOf } from "../../diagnostics/diagnostic.ts";
import { lockedProviders } from "../../engine/packages.ts";
import { PLATFORM } from "../../install/places.ts";
import { writeJson } from "../../values/json.ts";
import { sortedByKey } from "../../values/text.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";

export const versionCommand = defineCommand({
  name: "version",
  summary: "Show the versions of plumb, of its language and of the locked providers",
  flags: { json: flag.boolean("Print JSON") },
  async run({ flags, place, terminal }) {
    // A broken lock file is for other commands to report: this one is what people run to file a bug.
    const locked = await lockedProviders(place).catch((caught: unknown) => diagnosticsOf(caught) && []);
    const providers = sortedByKey(locked.map(({ source, version }) => [formatSource(source), version]));
    if (flags.json) {
      const report = {
        terraform_version: LANGUAGE_VERSION,
        plumb_version: PLUMB_VERSION,
        platform: PLATFORM,
        provider_selections: providers,
        terraform_outdated: false,
      };
      terminal.out(`${writeJson(report, "  ")}\n`);
    } else {
      // Terragrunt takes the first two words for the release whose features it may use, and refuses one below 0.12.
      terminal.out(`Terraform v${LANGUAGE_VERSION} language, in plumb v${PLUMB_VERSION}\non ${PLATFORM}\n`);
      for (const [source, version] of providers) terminal.out(`+ provider ${source} v${version}\n`);
    }
    return 0;
  },
});
