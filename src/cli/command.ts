import { Workspace } from "../api/workspace.ts";
import { diagnosticsOf, failure } from "../diagnostics/diagnostic.ts";
import type { Environment, WorkspaceOptions } from "../engine/options.ts";
import { IncompletePlan } from "../engine/planning.ts";
import { printIncompletePlan } from "../views/plan.ts";
import { jsonFormat, type RunFormat, textFormat } from "../views/run-format.ts";
import { type Style, styleFor } from "../views/style.ts";
import { logWriter } from "./environment.ts";
import { type Flags, flag, type Parsed, parseFlags } from "./flags.ts";
import { canRedraw, LiveProgress } from "./live.ts";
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

export type Session = Host & {
  readonly workspace: Workspace;
  /** What the workspace was opened with, for the library functions that need no providers. */
  readonly place: WorkspaceOptions;
  readonly reporter: Reporter;
  readonly style: Style;
  readonly format: RunFormat;
  /** Whether the output is a stream of JSON, which a question would break. */
  readonly streaming: boolean;
};

type Description = {
  /** One word, or two for a subcommand. */
  readonly name: string;
  readonly summary: string;
  readonly details?: string;
  readonly args?: { readonly usage: string; readonly least?: number; readonly most: number };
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

function checkArguments({ name, args: wanted }: Description, args: readonly string[]): void {
  const { least = 0, most = 0, usage = "no arguments" } = wanted ?? {};
  const takes = `"plumb ${name}" takes ${usage}.`;
  if (args.length < least) throw failure("Too few command line arguments", takes);
  if (args.length <= most) return;
  throw failure("Too many command line arguments", `${takes} To work in another directory, use -chdir.`);
}

const INTERRUPTED =
  "\nInterrupt received.\nWhat is running will finish and be saved. Interrupt again to exit at once.\n\n";

export function defineCommand<Table extends Flags>(definition: Definition<Table>): Command {
  const { lacking = [] } = definition;
  const flags = { ...definition.flags, ...displayFlags };
  return {
    ...definition,
    flags,
    async run(words, host) {
      const parsed = parseFlags(words, flags, lacking);
      checkArguments(definition, parsed.args);
      const display = parsed.flags as Parsed<typeof displayFlags>["flags"];
      const { terminal, env, directory, invokedFrom } = host;
      const streaming = Object.entries(definition.flags).some(([key, { streams }]) => streams && parsed.flags[key]);
      const style = styleOf(display.noColor || streaming, host);
      const format = streaming ? jsonFormat() : textFormat(style, display);
      const isLive = !streaming && !display.noColor && canRedraw(terminal, env);
      const reporter = new Reporter(terminal, format, isLive ? new LiveProgress(terminal, style) : undefined);
      host.signal.addEventListener("abort", () => reporter.note(INTERRUPTED));
      const place = { directory, invokedFrom, env, log: logWriter(env, terminal.err) };
      const workspace = new Workspace(place);
      try {
        const session = { ...host, workspace, place, reporter, style, format, streaming };
        const status = await definition.run({ ...session, ...(parsed as Parsed<Table>) });
        reporter.diagnostics();
        return status;
      } catch (caught) {
        if (caught instanceof IncompletePlan) reporter.hideSecretsOf(caught.planned.plan);
        if (caught instanceof IncompletePlan && !streaming) terminal.out(printIncompletePlan(caught.planned, style));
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
