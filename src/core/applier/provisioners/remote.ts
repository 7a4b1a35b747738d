import { randomInt } from "node:crypto";
import { readFile } from "node:fs/promises";
import { expandPath } from "../../../system/environment.ts";
import { errorCode } from "../../../system/files.ts";
import { pathUpload, textUpload } from "../../../system/ssh/scp.ts";
import { failureOf, runCommand } from "./command.ts";
import { type Machine, onMachine } from "./connection.ts";
import { type Job, type JobFailure, textIn, textsIn } from "./job.ts";

/** The size that Terraform asks for. ssh passes on that of its own terminal, and has none. */
const SIZE_TERMINAL = "sh -c 'stty rows 80 cols 40 2>/dev/null'";

async function runScript(
  script: Buffer,
  machine: Machine,
  { connection, signal, say }: Job,
): Promise<JobFailure | undefined> {
  const { isWindows, ssh, quoted, upload } = machine;
  const usual = isWindows ? "C:/windows/temp/terraform_%RAND%.cmd" : "/tmp/terraform_%RAND%.sh";
  const path = ((connection && textIn(connection, "script_path")) || usual).replaceAll(
    "%RAND%",
    () => `${randomInt(2 ** 31)}`,
  );
  const needsShell = !isWindows && script.toString("latin1", 0, 2) !== "#!";
  const put = (bytes: Buffer) => upload(path, textUpload("script", bytes, "0700"));
  const refused = await put(needsShell ? Buffer.concat([Buffer.from("#!/bin/sh\n"), script]) : script);
  if (refused) return refused;

  const word = quoted(path.replace(/^(?!\/)/, "./"));
  // The last command keeps the shell there, to turn a signal that kills the script into its status.
  const launch = isWindows
    ? ssh(path)
    : ssh(`${SIZE_TERMINAL}; chmod u+x ${word} && ${word} && true`, { hasTerminal: true });
  const { end } = await runCommand(launch, signal, say);
  const reason = failureOf(end);
  if (reason) return { end, reason, detail: `Error executing "${path}": ${reason}.` };
  // It may hold secrets. A script that restarts the machine leaves no way to empty it.
  await put(Buffer.alloc(0));
  return undefined;
}

export async function remoteExec(job: Job): Promise<JobFailure | undefined> {
  const { config } = job;
  const inline = textsIn(config, "inline");
  const scripts = inline ? [Buffer.from(`${inline.join("\n")}\n`)] : [];
  for (const path of textsIn(config, "scripts") ?? [textIn(config, "script") ?? []].flat()) {
    const read = await readFile(expandPath(path, job)).catch(errorCode);
    if (!Buffer.isBuffer(read))
      return { reason: "a script cannot be read", detail: `${path} cannot be read (${read}).` };
    scripts.push(Buffer.from(read));
  }
  return onMachine(job, async (machine) => {
    for (const script of scripts) {
      const failed = await runScript(script, machine, job);
      if (failed) return failed;
    }
    return undefined;
  });
}

export function copyFile(job: Job): Promise<JobFailure | undefined> {
  const [source, content = "", destination = ""] = ["source", "content", "destination"].map((name) =>
    textIn(job.config, name),
  );
  const upload = source
    ? pathUpload(expandPath(source, job), { contentsOnly: source.endsWith("/") })
    : textUpload("tf-file-content", Buffer.from(content));
  return onMachine(job, (machine) => machine.upload(destination, upload, source?.endsWith("/")));
}
