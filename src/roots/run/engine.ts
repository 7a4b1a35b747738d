import { spawn } from "node:child_process";
import { mkdir, open, readFile, rm } from "node:fs/promises";
import { isAbsolute, join, relative, resolve } from "node:path";
import { onDisk } from "../../backends/files.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { type Limiter, limiter } from "../../graph/concurrency.ts";
import { readCliConfig } from "../../install/cli-config.ts";
import { dataDir } from "../../install/places.ts";
import type { Checkout } from "../git.ts";
import type { Root } from "../repository.ts";

export type EngineOptions = {
  /** The program and any arguments that come before the command. */
  readonly engine: readonly string[];
  /** Whether several of its `init` may share a plugin cache, which Terraform does not promise. */
  readonly initsAtOnce: boolean;
  readonly signal?: AbortSignal | undefined;
};

/** The engine failed in one root. The message is what it said. */
export class EngineError extends Error {}

/** A command's errors, without the progress before them. */
function errorsIn(output: string): string {
  const start = output.search(/^Error: /m);
  return (start < 0 ? output.split("\n").slice(-20).join("\n") : output.slice(start)).trim();
}

/** Any engine, driven through its command line in the roots of one repository. */
export class Engine {
  readonly #checkout: Checkout;
  readonly #options: EngineOptions;
  readonly #initTurn: Limiter;

  constructor(checkout: Checkout, options: EngineOptions) {
    const { top, env } = checkout;
    if (isAbsolute(env.TF_DATA_DIR ?? "")) {
      throw failure("Invalid TF_DATA_DIR", "All roots would share that directory. Make it a relative path.");
    }
    this.#checkout = checkout;
    this.#options = options;
    const sharesCache = env.TF_PLUGIN_CACHE_DIR || readCliConfig({ directory: top, env }, () => {}).pluginCacheDir;
    this.#initTurn = sharesCache && !options.initsAtOnce ? limiter(1) : (task) => task();
  }

  directoryOf({ name }: Root): string {
    return join(this.#checkout.top, name);
  }

  async init(root: Root): Promise<void> {
    const log = this.#fileOf(root, "log");
    await onDisk("Failed to write the log", `${log} cannot be written`, async () => {
      await mkdir(join(log, ".."), { recursive: true });
      await rm(log, { force: true });
    });
    const settings = root.settings.backendConfig.map(
      (text) => `-backend-config=${text.includes("=") ? text : this.#pathFrom(root, text)}`,
    );
    await this.#initTurn(() => this.#run(root, ["init", "-input=false", ...settings]));
  }

  /** Saves a plan, and says whether it has anything to apply. */
  async plan(root: Root, flags: readonly string[] = []): Promise<boolean> {
    const out = `-out=${this.#fileOf(root, "tfplan")}`;
    const args = ["plan", "-input=false", "-detailed-exitcode", out, ...this.#varFiles(root), ...flags];
    return (await this.#run(root, args, [0, 2])).status === 2;
  }

  async show(root: Root): Promise<string> {
    return (await this.#run(root, ["show", "-json", this.#fileOf(root, "tfplan")])).stdout;
  }

  async apply(root: Root): Promise<void> {
    await this.#run(root, ["apply", "-input=false", this.#fileOf(root, "tfplan")]);
  }

  /** A saved plan holds secrets. */
  discardPlan(root: Root): Promise<void> {
    return rm(this.#fileOf(root, "tfplan"), { force: true }).catch(() => {});
  }

  #varFiles(root: Root): string[] {
    return root.settings.varFiles.map((path) => `-var-file=${this.#pathFrom(root, path)}`);
  }

  #pathFrom(root: Root, path: string): string {
    return relative(this.directoryOf(root), resolve(this.#checkout.top, path));
  }

  #fileOf(root: Root, extension: string): string {
    return join(dataDir({ directory: this.directoryOf(root), env: this.#checkout.env }), `plumb-roots.${extension}`);
  }

  /**
   * The output goes to a file and the engine has a process group of its own, so that it hears of an interrupt
   * exactly once, and can finish saving its state even if plumb has gone.
   */
  async #run(root: Root, [command = "", ...args]: readonly string[], accepted = [0]) {
    const {
      engine: [program = "", ...leading],
      signal,
    } = this.#options;
    const path = this.#fileOf(root, "log");
    const log = await onDisk("Failed to write the log", `${path} cannot be written`, () => open(path, "a", 0o600));
    const start = (await log.stat()).size;
    const stdout: Buffer[] = [];
    const status = await new Promise<number | string>((done) => {
      if (signal?.aborted) return done("was not started, after an interrupt");
      const child = spawn(program, [...leading, command, "-no-color", ...args], {
        cwd: this.directoryOf(root),
        env: { ...this.#checkout.env, TF_IN_AUTOMATION: "1" },
        stdio: ["ignore", command === "show" ? "pipe" : log.fd, log.fd],
        detached: true,
      });
      const interrupt = (): void => void child.kill("SIGINT");
      signal?.addEventListener("abort", interrupt);
      child.stdout?.on("data", (chunk: Buffer) => stdout.push(chunk));
      child.on("error", ({ code }: NodeJS.ErrnoException) => done(`could not be started (${code})`));
      child.on("close", (code, killer) => {
        signal?.removeEventListener("abort", interrupt);
        done(code ?? `was killed by ${killer}`);
      });
    }).finally(() => log.close());
    if (typeof status === "string") throw new EngineError(`${program} ${command} ${status}.`);
    const output = (await readFile(path)).subarray(start).toString();
    // A Go program that panics exits with 2, as a plan with changes does.
    if (accepted.includes(status) && !(status === 2 && /^panic: /m.test(output))) {
      return { status, stdout: Buffer.concat(stdout).toString() };
    }
    throw new EngineError(errorsIn(output) || `${program} ${command} exited with status ${status}.`);
  }
}
