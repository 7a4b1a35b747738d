import { resolve } from "node:path";
import type { Address } from "../addresses/address.ts";
import type { Provisioner } from "../config/module.ts";
import { error, Failure, failure } from "../diagnostics/diagnostic.ts";
import { asWarning } from "../scope/conditions.ts";
import type { Place } from "../scope/frame.ts";
import { provisionerConfig } from "../scope/provisioner.ts";
import { partAt } from "../values/path.ts";
import { quoteText } from "../values/text.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../values/value.ts";
import type { Applying } from "./applying.ts";
import { type Command, runCommand } from "./command.ts";

const textOf = (value: Value | undefined): string | undefined => (value?.kind === "string" ? value.value : undefined);

const SHELL = process.platform === "win32" ? ["cmd", "/C"] : ["/bin/sh", "-c"];

function commandOf({ scope, env }: Applying, config: Value, { at }: Provisioner): Command {
  const command = textOf(partAt(config, "command"));
  if (!command || !config.whollyKnown) {
    throw failure("Invalid local-exec provisioner command", "The command must be known, and not empty.", at);
  }
  const [interpreter, environment] = [partAt(config, "interpreter"), partAt(config, "environment")];
  const program = interpreter?.kind === "sequence" ? interpreter.items.flatMap((item) => textOf(item) ?? []) : [];
  const added =
    environment?.kind === "mapping" ? [...environment.entries].filter(([, { kind }]) => kind !== "null") : [];
  return {
    argv: [...(program.length > 0 ? program : SHELL), command],
    directory: resolve(scope.run.surroundings.host.directory, textOf(partAt(config, "working_dir")) ?? "."),
    env: { ...env, ...Object.fromEntries(added.map(([name, value]) => [name, textOf(value)])) },
  };
}

async function runProvisioner(
  applying: Applying,
  address: Address,
  provisioner: Provisioner,
  place: Place,
): Promise<void> {
  const { scope, progress } = applying;
  const config = await provisionerConfig(scope, provisioner, place);
  const command = commandOf(applying, config, provisioner);
  const say = (line: string): void =>
    progress.emit({ kind: "provisioner-output", address, provisioner: provisioner.type, line });
  const secret = config.deepMarks & SENSITIVE ? "sensitive" : config.deepMarks & EPHEMERAL ? "ephemeral" : undefined;
  const quiet = partAt(config, "quiet");

  progress.emit({ kind: "provisioning", address, provisioner: provisioner.type });
  if (secret) say(`(output suppressed due to ${secret} value in config)`);
  else if (quiet?.kind === "bool" && quiet.value) say("local-exec: Executing: Suppressed by quiet=true");
  else say(`Executing: [${command.argv.map(quoteText).join(" ")}]`);
  const { fault, tail } = await runCommand(command, secret ? () => {} : say);
  progress.emit({ kind: "provisioned", address, provisioner: provisioner.type, failed: fault !== undefined });
  if (fault === undefined) return;

  const detail = secret
    ? `The command failed: ${fault}. It is not shown, nor is its output, since its configuration holds a secret.`
    : `Error running command '${command.argv.at(-1)}': ${fault}. Output: ${tail}`;
  const problem = { ...error("local-exec provisioner error", detail, provisioner.at), address: address.id };
  if (!provisioner.continuesOnFailure) throw new Failure([problem]);
  scope.run.warn(asWarning(problem));
}

export async function runProvisioners(
  applying: Applying,
  address: Address,
  provisioners: readonly Provisioner[],
  place: Place,
): Promise<void> {
  for (const provisioner of provisioners) await runProvisioner(applying, address, provisioner, place);
}
