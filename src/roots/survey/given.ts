import { relative, resolve } from "node:path";
import { extraArguments } from "../../engine/extra-arguments.ts";
import { automaticFiles } from "../../engine/variables.ts";
import type { Checkout } from "../git.ts";
import type { RootSettings } from "../settings.ts";

/** One value, or a file of them from the top of the repository. */
export type Given = { readonly file: string } | { readonly name: string; readonly text: string };

function settingOrFile(text: string): Given {
  const [, name, value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  return name === undefined ? { file: text } : { name: name.trim(), text: value };
}

/** The variables and backend settings that an engine gets in a root. The last of a name wins. */
export function givenTo(
  root: string,
  settings: RootSettings,
  { top, env }: Checkout,
): Record<"variables" | "backend", Given[]> {
  const fromEnvironment = (command: string, flags: RegExp): Given[] =>
    extraArguments(command, env).flatMap((word, index, words) => {
      const [, flag, text = words[index + 1] ?? ""] = flags.exec(word) ?? [];
      if (flag === undefined) return [];
      const given = flag === "var-file" ? { file: text } : settingOrFile(text);
      return "file" in given ? { file: relative(top, resolve(top, root, given.file)) } : given;
    });
  return {
    variables: [
      ...automaticFiles(top, root),
      ...fromEnvironment("plan", /^--?(var|var-file)(?:=(.*))?$/s),
      ...settings.varFiles.map((file) => ({ file })),
    ],
    backend: [
      ...fromEnvironment("init", /^--?(backend-config)(?:=(.*))?$/s),
      ...settings.backendConfig.map(settingOrFile),
    ],
  };
}
