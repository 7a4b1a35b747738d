import { diagnosticsOf, type Failure, failure } from "../base/diagnostic.ts";
import { didYouMean } from "../base/suggestion.ts";
import { extraArguments } from "../config/extra-arguments.ts";
import { printDiagnostic } from "../views/diagnostics.ts";
import { type CliProcess, type Command, styleOf } from "./command.ts";
import { COMMANDS } from "./commands/all.ts";
import { applyCommand } from "./commands/apply.ts";
import { planCommand } from "./commands/plan.ts";
import { COMPLETION_REQUEST, completions } from "./completion/answer.ts";
import { systemReason } from "./files.ts";
import { commandHelp, overview } from "./help.ts";

/** Commands of Terraform and OpenTofu that plumb refuses by name. */
const UNSUPPORTED_COMMANDS = ["stacks"];

/** OpenTofu's other names for subcommands. */
const ALIASES = new Map(
  Object.entries({ "state ls": "state list", "state move": "state mv", "state remove": "state rm" }),
);

/** Most runs are of these two commands, which start sooner if the others are not loaded. */
const candidatesFor = (word: string): readonly Command[] =>
  word === "plan" ? [planCommand] : word === "apply" ? [applyCommand] : COMMANDS;

const isGroup = (word: string): boolean => candidatesFor(word).some(({ name }) => name.startsWith(`${word} `));

const isHelp = (word: string): boolean => /^--?(h|help)$/.test(word);

function unknownCommand(name: string): Failure {
  const advice = '"plumb -help" lists the commands.';
  if (UNSUPPORTED_COMMANDS.includes(name))
    return failure("unsupported-command", `plumb does not support "${name}". ${advice}`);
  if (name === "push")
    return failure("unknown-command", 'No engine has "push" any more. To replace the state, use "plumb state push".');
  if (name.startsWith("-"))
    return failure(
      "invalid-flags-before-the-command",
      `Only -chdir comes before the command; put ${name.split("=")[0]} after it.`,
    );
  const guess = didYouMean(name, ["state", "workspace", "roots", ...COMMANDS.map((command) => command.name)]);
  return failure("unknown-command", `plumb has no command named "${name}".${guess} ${advice}`);
}

/** Takes a leading `-chdir` off the words and obeys it. */
function changeDirectory(words: string[]): void {
  const [option, attached] = /^--?chdir(?:=(.*))?$/s.exec(words[0] ?? "") ?? [];
  if (option === undefined) return;
  words.shift();
  const directory = attached ?? words.shift();
  if (!directory) throw failure("invalid-chdir-option", "It needs a directory, as in -chdir=envs/live.");
  try {
    process.chdir(directory);
  } catch (caught) {
    throw failure("invalid-chdir-option", `${directory}: ${systemReason(caught)}.`);
  }
}

/** Runs a command line, and resolves to the exit status. */
export async function dispatch(
  argv: readonly string[],
  cli: Omit<CliProcess, "directory" | "invokedFrom">,
): Promise<number> {
  const { terminal, env } = cli;
  let words = [...argv];
  try {
    const invokedFrom = process.cwd();
    if (words[0] === COMPLETION_REQUEST) {
      terminal.out(await completions(words.slice(1), COMMANDS, { directory: invokedFrom, env }));
      return 0;
    }
    changeDirectory(words);
    if (/^--?(v|version)$/.test(words[0] ?? "")) words[0] = "version";
    const wantsHelp = words[0] === "help" || words.some(isHelp);
    words = words.filter((word, at) => !isHelp(word) && !(at === 0 && word === "help"));
    if (words[0] === "env") words[0] = "workspace";

    const hasSubcommand = isGroup(words[0] ?? "") && /^[^-]/.test(words[1] ?? "");
    const typed = words.splice(0, hasSubcommand ? 2 : 1).join(" ");
    const name = ALIASES.get(typed) ?? typed;
    const command = candidatesFor(name).find((candidate) => candidate.name === name);
    if (name === "" || (!command && isGroup(name))) {
      (wantsHelp ? terminal.out : terminal.err)(overview(COMMANDS.filter((one) => one.name.startsWith(name))));
      return wantsHelp ? 0 : name === "" ? 127 : 1;
    }
    if (!command) throw unknownCommand(name);
    if (wantsHelp) {
      terminal.out(commandHelp(command));
      return 0;
    }
    words = [...extraArguments(name, env), ...words];
    return await command.run(words, { ...cli, directory: process.cwd(), invokedFrom });
  } catch (caught) {
    const style = styleOf(
      [...argv, ...words].some((word) => /^--?no-color$/.test(word)),
      cli,
    );
    for (const diagnostic of diagnosticsOf(caught)) terminal.err(printDiagnostic(diagnostic, style));
    return 1;
  }
}
