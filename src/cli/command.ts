import { diagnosticsOf, failure } from "../diagnostics/diagnostic.ts";
import type { Environment } from "../engine/options.ts";
import { Workspace } from "../engine/workspace.ts";
import { type Style, styleFor } from "../views/style.ts";
import { logWriter } from "./environment.ts";
import { type Flags, flag, type Parsed, parseFlags } from "./flags.ts";
import { Reporter } from "./reporter.ts";
import type { Terminal } from "./terminal.ts";

/** The process, as a command sees it. */
export type Host = {
  readonly terminal: Terminal;
  readonly env: Environment;
  readonly directory: string;
  readonly invokedFrom: string;
  readonly signal: AbortSignal;
};

export type Session = Host & { readonly workspace: Workspace; readonly reporter: Reporter; readonly style: Style };

type Description = {
  /** One word, or two for a subcommand. */
  readonly name: string;
  readonly summary: string;
  readonly details?: string;
  readonly args?: { readonly usage: string; readonly most: number };
};

export type Command = Description & {
  readonly flags: Flags;
  /** Resolves to the exit status. */
  run(words: readonly string[], host: Host): Promise<number>;
};

type Definition<Table extends Flags> = Description & {
  readonly flags: Table;
  /** Flags that Terraform or OpenTofu has on this command, and that plumb refuses by name. */
  readonly lacking?: readonly string[];
  run(context: Session & Parsed<Table>): Promise<number>;
};

const displayFlags = {
  compactWarnings: flag.boolean("Show only the summary and place of each warning"),
  noColor: flag.boolean("Print no colours"),
};

export const styleOf = (noColor: boolean, { env, terminal }: Pick<Host, "env" | "terminal">): Style =>
  styleFor(!noColor && !env.NO_COLOR, terminal.columns);

export function defineCommand<Table extends Flags>(definition: Definition<Table>): Command {
  const { name, args: { most = 0 } = {}, lacking = [] } = definition;
  const flags = { ...definition.flags, ...displayFlags };
  return {
    ...definition,
    flags,
    async run(words, host) {
      const parsed = parseFlags(words, flags, lacking);
      if (parsed.args.length > most) {
        const takes = most === 0 ? "no arguments" : "one argument at most";
        throw failure(
          "Too many command line arguments",
          `"plumb ${name}" takes ${takes}. To work in another directory, use -chdir.`,
        );
      }
      const display = parsed.flags as Parsed<typeof displayFlags>["flags"];
      const { terminal, env, directory, invokedFrom } = host;
      const style = styleOf(display.noColor, host);
      const reporter = new Reporter(terminal, style, display);
      const workspace = new Workspace({ directory, invokedFrom, env, log: logWriter(env, terminal.err) });
      try {
        const status = await definition.run({ ...host, ...(parsed as Parsed<Table>), workspace, reporter, style });
        reporter.diagnostics();
        return status;
      } catch (caught) {
        reporter.diagnostics(diagnosticsOf(caught));
        return 1;
      } finally {
        reporter.close();
        terminal.flush();
        await workspace.close();
      }
    },
  };
}
