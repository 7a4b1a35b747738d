import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { StringDecoder } from "node:string_decoder";
import type { Environment } from "../../system/environment.ts";
import { describeEnd, type Program, startProgram } from "../../system/process.ts";
import { isLargeProvider } from "./memory/memory.ts";
import type { PluginOptions } from "./options.ts";
import { logSettings, type PluginOutput, pluginOutput } from "./output.ts";

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/** A socket's path has room for about 100 bytes. */
const MAX_SOCKET_PARENT_BYTES = 60;
const MAX_HANDSHAKE_LENGTH = 1 << 16;

/** Go's default is 100. At 400 a large provider needs about 40% less CPU, but a small one gains little past 200. */
const heapGrowthFor = (executable: string): string => (isLargeProvider(executable) ? "400" : "200");

/**
 * Makes the directory for a provider's socket. Its mode, 0700, is all that keeps other users from calling the provider.
 */
function makeSocketDirectory({ TMPDIR }: Environment): string {
  if (process.platform === "win32") return mkdtempSync(join(tmpdir(), "plumb-"));
  const usable = TMPDIR?.startsWith("/") && Buffer.byteLength(TMPDIR) <= MAX_SOCKET_PARENT_BYTES;
  return mkdtempSync(join(TMPDIR && usable ? TMPDIR : "/tmp", "plumb-"));
}

function asText(take: (text: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  return (chunk) => take(decoder.write(chunk));
}

/** Gives the first line to `found`, and all later text to `rest`. */
function splitHandshake(found: (line: string) => void, rest: (text: string) => void): (text: string) => void {
  let start: string | undefined = "";
  return (text) => {
    if (start === undefined) return rest(text);
    start += text;
    const end = start.indexOf("\n");
    if (end < 0 && start.length < MAX_HANDSHAKE_LENGTH) return;
    found(start.slice(0, end).trim());
    rest(start.slice(end + 1));
    start = undefined;
  };
}

/** A provider's process, from its start until it is gone and cleaned up after. */
export class PluginProcess {
  readonly output: PluginOutput;
  /** The line that says where the provider listens. Never settles if there is none. */
  readonly handshake: Promise<string>;
  /** How the process ended, such as "exited with status 2". Never rejects. */
  readonly ended: Promise<string>;
  readonly #program: Program;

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
    let announce: (line: string) => void;
    this.output = pluginOutput(options);
    this.handshake = new Promise((resolve) => {
      announce = resolve;
    });
    this.#program = startProgram({
      command: [executable],
      directory: options.directory,
      env,
      stdout: asText(splitHandshake((line) => announce(line), this.output.reader())),
      stderr: asText(this.output.reader()),
      // A tunnel that a data source opened during the plan must still be there at apply.
      leftovers: "kill-when-plumb-ends",
      temporaryDirectory: socketDirectory,
    });
    this.ended = this.#program.ended.then((end) => {
      rmSync(socketDirectory, { recursive: true, force: true });
      return describeEnd(end);
    });
  }

  kill(): Promise<string> {
    this.#program.kill("was killed");
    return this.ended;
  }
}
