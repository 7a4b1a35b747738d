import { type ChildProcessByStdio, spawn } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Readable } from "node:stream";
import type { Environment, PluginOptions } from "./options.ts";
import { logSettings, type PluginOutput, pluginOutput } from "./output.ts";

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const HAS_SHELL = process.platform !== "win32";

/** A socket's path has room for about 100 bytes. */
const MAX_SOCKET_PARENT_BYTES = 60;
const DRAIN_MS = 250;

/** Reads the provider's id, then blocks. Its input ends with no second line only if plumb died, even by SIGKILL. */
const WATCHDOG = `trap '' HUP INT QUIT TERM
read -r provider && { read -r dismissed || kill -s KILL "$provider"; }
command -p rm -rf -- "$1"`;

/** A terminal signals its whole process group, and only plumb may decide when a provider stops. */
const SHIELD = `trap '' HUP INT; exec "$0"`;

function commandFor(executable: string, env: Environment): readonly [string, string[]] {
  // A shell may drop variables whose names are not identifiers. Unshielded, a provider still ignores SIGINT.
  const survivesShell = Object.keys(env).every((name) => /^[A-Za-z_]\w*$/.test(name));
  return HAS_SHELL && survivesShell ? ["/bin/sh", ["-c", SHIELD, executable]] : [executable, []];
}

const LARGE_PROVIDER_BYTES = 100 * 2 ** 20;

/** Go's default is 100. At 400 a large provider needs about 40% less CPU, but a small one gains nothing past 200. */
const heapGrowthFor = (executable: string): string =>
  (statSync(executable, { throwIfNoEntry: false })?.size ?? 0) > LARGE_PROVIDER_BYTES ? "400" : "200";

/** Its mode, 0700, is all that keeps other users from a provider that holds credentials. */
function makeSocketDirectory({ TMPDIR }: Environment): string {
  if (!HAS_SHELL) return mkdtempSync(join(tmpdir(), "plumb-"));
  const usable = TMPDIR?.startsWith("/") && Buffer.byteLength(TMPDIR) <= MAX_SOCKET_PARENT_BYTES;
  return mkdtempSync(join(TMPDIR && usable ? TMPDIR : "/tmp", "plumb-"));
}

/** Gives a function that takes the process to watch, and gives in turn one that calls the watch off. */
function startWatchdog(socketDirectory: string): (pid: number | undefined) => () => void {
  if (!HAS_SHELL) return () => () => {};
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "plumb-watchdog", socketDirectory], {
    stdio: ["pipe", "ignore", "ignore"],
    cwd: "/",
    env: {},
  });
  watchdog.on("error", () => {});
  watchdog.stdin.on("error", () => {});
  return (pid) => {
    if (pid !== undefined) watchdog.stdin.write(`${pid}\n`);
    return () => watchdog.stdin.end(pid === undefined ? "" : "\n");
  };
}

/** A provider's process, from its start until it is gone and cleaned up after. */
export class PluginProcess {
  readonly output: PluginOutput;
  /** The line that says where the provider listens. Never settles if there is none. */
  readonly handshake: Promise<string>;
  /** How the process ended, such as "exited with status 2". Never rejects. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcessByStdio<null, Readable, Readable>;

  constructor(options: PluginOptions, clientCertificate: string | undefined) {
    const socketDirectory = makeSocketDirectory(options.env);
    const executable = resolve(options.directory, options.executable);
    const env = {
      GOGC: heapGrowthFor(executable),
      ...logSettings(options),
      ...options.env,
      TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
      PLUGIN_PROTOCOL_VERSIONS: "6,5",
      PLUGIN_UNIX_SOCKET_DIR: socketDirectory,
      PLUGIN_CLIENT_CERT: clientCertificate,
    };
    const watch = startWatchdog(socketDirectory);
    const [command, args] = commandFor(executable, env);
    const child = spawn(command, args, { cwd: options.directory, env, stdio: ["ignore", "pipe", "pipe"] });
    const dismissWatchdog = watch(child.pid);

    this.#child = child;
    this.output = pluginOutput(options);
    child.stderr.setEncoding("utf8").on("data", this.output.reader());
    this.handshake = this.#readHandshake();
    this.ended = this.#exit().then(async (how) => {
      dismissWatchdog();
      rmSync(socketDirectory, { recursive: true, force: true });
      await this.#drain();
      return how;
    });
  }

  kill(): Promise<string> {
    this.#child.kill("SIGKILL");
    return this.ended;
  }

  #readHandshake(): Promise<string> {
    return new Promise((found) => {
      const record = this.output.reader();
      let start: string | undefined = "";
      this.#child.stdout.setEncoding("utf8").on("data", (text: string) => {
        if (start === undefined) return record(text);
        start += text;
        const end = start.indexOf("\n");
        if (end < 0 && start.length < 1 << 16) return;
        found(start.slice(0, end).trim());
        record(start.slice(end + 1));
        start = undefined;
      });
    });
  }

  #exit(): Promise<string> {
    return new Promise((ended) => {
      this.#child.on("error", (cause) => ended(`could not be run (${cause.message})`));
      this.#child.on("exit", (status, signal) =>
        ended(signal ? `was ended by ${signal}` : `exited with status ${status}`),
      );
    });
  }

  /** The last output may arrive after the exit. A process that the provider left behind may hold the pipe for ever. */
  async #drain(): Promise<void> {
    const { stdout, stderr } = this.#child;
    if (!stderr.closed) await within(DRAIN_MS, new Promise((closed) => stderr.once("close", closed)));
    stdout.destroy();
    stderr.destroy();
  }
}

/** The promise's result, or undefined once the time is up. */
export function within<T>(milliseconds: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<undefined>((expired) => {
    timer = setTimeout(() => expired(undefined), milliseconds);
  });
  return Promise.race([promise, expiry]).finally(() => clearTimeout(timer));
}
