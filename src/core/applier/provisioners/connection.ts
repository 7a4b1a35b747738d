// Opens what a `connection` block describes. A new machine takes a while to let anyone in, so it is tried until `timeout`.
import { failure } from "../../../base/diagnostic.ts";
import { parseDuration } from "../../../language/functions/support/timestamps.ts";
import { briefValue } from "../../../language/values/brief.ts";
import { formatNumber } from "../../../language/values/number.ts";
import { partAt } from "../../../language/values/path.ts";
import type { Value } from "../../../language/values/value.ts";
import { systemClock } from "../../../system/clock.ts";
import { describeEnd, runProgram } from "../../../system/process.ts";
import { type Hop, type SshClient, type SshRoute, shellQuoted, withSshClient } from "../../../system/ssh/client.ts";
import { faultOfKey } from "../../../system/ssh/keys.ts";
import { sendByScp, type Upload } from "../../../system/ssh/scp.ts";
import { flagIn, type Job, type JobFailure, textIn } from "./job.ts";

export type Machine = {
  readonly ssh: SshClient;
  readonly isWindows: boolean;
  /** A path as one word of its shell. */
  quoted(path: string): string;
  /** With `isDirectory`, the destination must be one already. */
  upload(destination: string, content: Upload, isDirectory?: boolean): Promise<JobFailure | undefined>;
};

const INVALID = "invalid-connection";
const DEFAULT_TIMEOUT_MS = 300_000;
const LONGEST_PAUSE_MS = 8000;

function portIn(connection: Value, name: string): number | undefined {
  const port = partAt(connection, name);
  return (port?.kind === "number" && Number(formatNumber(port.value))) || undefined;
}

/** What a bastion is not given, it takes from the target. */
function hopIn(connection: Value, prefix: "" | "bastion_"): Hop {
  const text = (name: string): string | undefined =>
    textIn(connection, prefix + name) || textIn(connection, name) || undefined;
  return {
    host: (text("host") ?? "").replace(/^\[(.*)\]$/, "$1"),
    port: portIn(connection, `${prefix}port`) ?? portIn(connection, "port") ?? 22,
    user: text("user") ?? "root",
    password: text("password"),
    privateKey: text("private_key"),
    certificate: textIn(connection, `${prefix}private_key`)
      ? textIn(connection, `${prefix}certificate`)
      : text("certificate"),
    hostKey: textIn(connection, `${prefix}host_key`) || undefined,
  };
}

function routeIn(connection: Value, { env, at }: Job): SshRoute {
  const [host, port] = [textIn(connection, "proxy_host"), portIn(connection, "proxy_port")];
  const address = `${textIn(connection, "proxy_scheme") || "http"}://${host}${port ? `:${port}` : ""}`;
  if (host && !(/^https?:/.test(address) && URL.canParse(address)))
    throw failure(INVALID, "The proxy must be an http or https one.", at);
  const [user, password] = [textIn(connection, "proxy_user_name"), textIn(connection, "proxy_user_password")];
  const usesAgent = flagIn(connection, "agent") ?? Boolean(env.SSH_AUTH_SOCK);
  return {
    target: hopIn(connection, ""),
    bastion: textIn(connection, "bastion_host") ? hopIn(connection, "bastion_") : undefined,
    proxy: host ? { url: new URL(address), user, password } : undefined,
    agent: usesAgent ? { identity: textIn(connection, "agent_identity") } : undefined,
  };
}

/** What no later attempt would mend. */
function lastingFailureIn(lines: readonly string[]): JobFailure | undefined {
  const wrongKey = lines.findIndex((line) => line.includes("Host key verification failed"));
  if (wrongKey >= 0) {
    // After the bastion's ssh has given up, the machine's says that its connection was closed.
    const [owner, setting] = wrongKey < lines.length - 1 ? ["bastion", "bastion_host_key"] : ["machine", "host_key"];
    return { reason: "the host's key is wrong", detail: `The ${owner}'s key is not the one that ${setting} gives.` };
  }
  const detail = lines.find((line) =>
    /^Unable to negotiate|^Load key .*(error in libcrypto|invalid format)/.test(line),
  );
  return detail ? { reason: "ssh cannot connect", detail } : undefined;
}

async function waitUntilReachable(ssh: SshClient, timeoutMs: number, { signal }: Job): Promise<JobFailure | undefined> {
  const deadline = systemClock.steady() + timeoutMs;
  for (let pauseMs = 500; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const end = await runProgram({ ...ssh("exit", { explains: true }), signal });
    // Any other status than ssh's own comes from the machine.
    if ("status" in end && end.status !== 255) return undefined;
    const lines = end.stderr
      .trim()
      .split(/\r?\n/)
      .filter((line) => !line.startsWith("Warning: Permanently added"));
    const [leftMs, said] = [deadline - systemClock.steady(), lines.slice(-3).join(" ")];
    if ("failure" in end) return { end, reason: `ssh ${end.failure}`, detail: `OpenSSH's ssh ${describeEnd(end)}.` };
    const lasting = lastingFailureIn(lines);
    if (lasting) return lasting;
    if (leftMs <= 0) return { reason: "the connection timed out", detail: `timeout - last error: ${said}` };
    await systemClock.sleep(Math.min(pauseMs, leftMs), signal);
  }
}

export async function onMachine(
  job: Job,
  work: (machine: Machine) => Promise<JobFailure | undefined>,
): Promise<JobFailure | undefined> {
  const { connection, at, signal, say } = job;
  if (!connection) throw failure(INVALID, "This provisioner needs a connection block, in it or in its resource.", at);
  const type = textIn(connection, "type") || "ssh";
  if (type === "winrm") throw failure(INVALID, 'plumb has no WinRM. Use ssh, with target_platform = "windows".', at);
  if (type !== "ssh") throw failure(INVALID, 'The type must be "ssh".', at);
  for (const name of ["private_key", "bastion_private_key"]) {
    const key = textIn(connection, name);
    const fault = key && faultOfKey(key);
    if (fault) throw failure(INVALID, `${name} ${fault}.`, at);
  }
  const timeout = parseDuration(textIn(connection, "timeout") || "5m");
  // Terraform goes on too.
  if (timeout === undefined) say('The timeout is no duration, such as "30s", so it is 5 minutes.');
  const isWindows = textIn(connection, "target_platform") === "windows";
  const quoted = (path: string): string => (isWindows ? `"${path}"` : shellQuoted(path));

  return withSshClient(routeIn(connection, job), job, async (ssh) => {
    say(`Connecting to remote host via SSH: ${briefValue(partAt(connection, "host"))}`);
    const unreachable = await waitUntilReachable(
      ssh,
      timeout === undefined ? DEFAULT_TIMEOUT_MS : Number(timeout) / 1e6,
      job,
    );
    if (unreachable) return unreachable;
    say("Connected!");
    const upload: Machine["upload"] = async (destination, content, isDirectory) => {
      const problem = await sendByScp(
        { ...ssh(`scp ${isDirectory ? "-d " : ""}-rt ${quoted(destination.replace(/^-/, "./-"))}`), signal },
        content,
      );
      return problem ? { reason: "an upload failed", detail: `Upload failed: ${problem}` } : undefined;
    };
    return work({ ssh, isWindows, quoted, upload });
  });
}
