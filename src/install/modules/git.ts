import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Installer } from "../installer.ts";
import type { Environment } from "../places.ts";
import { InstallError, stopIfInterrupted } from "../problems.ts";

const KEPT_OUTPUT = 2000;

/** In a git hook these name the user's own repository, which a checkout would then overwrite. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE|PREFIX)$/;

const gitEnvironment = (env: Environment): Environment => ({
  // A transfer that has stalled for a minute ends.
  GIT_HTTP_LOW_SPEED_LIMIT: "1",
  GIT_HTTP_LOW_SPEED_TIME: "60",
  ...Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name))),
});

async function git(
  args: readonly string[],
  cwd: string,
  env: Environment,
  signal: AbortSignal | undefined,
): Promise<void> {
  const child = spawn("git", args, { cwd, env, signal, stdio: ["ignore", "ignore", "pipe"] });
  let output = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    output = (output + text).slice(-KEPT_OUTPUT);
  });
  // Only a failure needs the last output, and an ssh that git started may hold the pipe long after a success.
  const status = await new Promise<number | null | "missing">((ended) => {
    child.on("error", () => child.pid === undefined && ended("missing")).on("close", ended);
    child.on("exit", (code) => (code === 0 || signal?.aborted) && ended(code));
  });
  child.stderr.destroy();
  stopIfInterrupted(signal);
  if (status === "missing") throw new InstallError("git is needed for this source, and cannot be run.");
  if (status !== 0)
    throw new InstallError(`"git ${args[0]}" failed:\n\n${output.replace(/:\/\/[^/@\s]*@/g, "://***@").trim()}`);
}

/** No part of an address reaches a shell, and none can pass for an option of git or of ssh. */
function readAddress(address: string) {
  const [, url = "", query = ""] = /^([^?]*)(.*)$/s.exec(address) ?? [];
  if (!/^(file:\/\/|(https?|ssh|git):\/\/(?![^/]*(?<=[/@])(-|%2d)))/i.test(url)) {
    throw new InstallError("a git source must be an https, http, ssh, git or file URL, whose host is a name.");
  }
  const parameters = new URLSearchParams(query.replaceAll("+", "%2B"));
  const unknown = [...parameters.keys()].find((name) => !["ref", "depth", "sshkey"].includes(name));
  if (unknown !== undefined) throw new InstallError(`a git source takes ref, depth and sshkey, and not "${unknown}".`);
  const [ref, depth, sshKey] = [parameters.get("ref"), parameters.get("depth"), parameters.get("sshkey")];
  if (ref && /^-|[\s\0]/.test(ref)) throw new InstallError("ref must name a branch, a tag or a commit.");
  if (depth && !/^\d+$/.test(depth)) throw new InstallError("depth must be a whole number.");
  return { url, ref, depth: Number(depth), sshKey };
}

/** Clones a repository to `destination`, which lies in `staging`. */
export async function cloneRepository(
  installer: Installer,
  address: string,
  staging: string,
  destination: string,
): Promise<void> {
  const { url, ref, depth, sshKey } = readAddress(address);
  let env = gitEnvironment(installer.env);
  if (sshKey) {
    const keyFile = join(staging, "key");
    await writeFile(keyFile, Buffer.from(sshKey, "base64"), { mode: 0o600 });
    env = { ...env, PLUMB_SSH_KEY: keyFile, GIT_SSH_COMMAND: `${env.GIT_SSH_COMMAND ?? "ssh"} -i "$PLUMB_SSH_KEY"` };
  }
  const run = (cwd: string, ...args: string[]): Promise<void> => git(args, cwd, env, installer.signal);
  const shallow = depth > 0 ? [`--depth=${depth}`] : [];
  const branch = depth > 0 && ref ? [`--branch=${ref}`] : [];
  await run(staging, "clone", "--quiet", ...shallow, ...branch, "--", url, destination);
  // Without the dashes, a ref that does not exist could be taken for a path, and the default branch would stay.
  if (ref && depth === 0) await run(destination, "checkout", "--quiet", ref, "--");
  if (existsSync(join(destination, ".gitmodules"))) {
    await run(destination, "submodule", "update", "--quiet", "--init", "--recursive", ...shallow);
  }
}
