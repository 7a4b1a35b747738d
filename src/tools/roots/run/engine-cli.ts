import { mkdir, readFile, rm } from "node:fs/promises";
import { isAbsolute, join, relative, resolve } from "node:path";
import { type Limiter, limiter } from "../../../base/concurrency.ts";
import { failure } from "../../../base/diagnostic.ts";
import { isEncryptedByOpenTofu, isEncryptedPlan, openPlanFile } from "../../../core/engine/plan-files.ts";
import { isPlanFile } from "../../../core/plan/file.ts";
import type { Plan } from "../../../core/plan/plan.ts";
import type { RootWarning } from "../../../formats/roots-results.ts";
import { readCliConfig } from "../../../install/cli-config.ts";
import type { Checkout } from "../../../system/checkout.ts";
import { dataDir, type Site } from "../../../system/environment.ts";
import { onDisk } from "../../../system/files.ts";
import { EngineError, runEngine } from "../../engines/run-engine.ts";
import { type GuardInput, guardInputInDirectory, guardInputOf } from "../../guard/guard.ts";
import { normalizePlanJson } from "../../guard/read-plan.ts";
import { withRemoteSecrets } from "../../guard/remote-secrets.ts";
import type { Root } from "../repository.ts";
import { refuseUnit } from "../terragrunt.ts";
import { printedWarnings } from "./warnings.ts";

export type EngineOptions = {
  /** The program and any arguments that come before the command. */
  readonly engine: readonly string[];
  /** Whether several runs of `init` may share a plugin cache at once. Terraform does not promise that. */
  readonly initsAtOnce: boolean;
  /** Once aborted, nothing more starts, and engines that are not applying are interrupted. */
  readonly signal?: AbortSignal | undefined;
  /** Once aborted, the engines that are applying are interrupted too. */
  readonly stopSignal?: AbortSignal | undefined;
  readonly lockTimeoutMs?: number | undefined;
};

export function requireOwnDataDirs({ env }: Checkout): void {
  if (!isAbsolute(env.TF_DATA_DIR ?? "")) return;
  throw failure("invalid-tf-data-dir", "All roots would share that directory. Make it a relative path.");
}

const pathFrom = ({ top }: Checkout, root: Root, path: string): string =>
  relative(join(top, root.name), resolve(top, path));

export const varFilesOf = (checkout: Checkout, root: Root): string[] =>
  root.settings.varFiles.map((path) => pathFrom(checkout, root, path));

export const varFileFlagsOf = (checkout: Checkout, root: Root): string[] =>
  varFilesOf(checkout, root).map((path) => `-var-file=${path}`);

export const backendFlagsOf = (checkout: Checkout, root: Root): string[] =>
  root.settings.backendConfig.map(
    (text) => `-backend-config=${text.includes("=") ? text : pathFrom(checkout, root, text)}`,
  );

/** Any engine, driven through its command line in the roots of one repository. */
export class EngineCli {
  readonly #checkout: Checkout;
  readonly #options: EngineOptions;
  readonly #initLimiter: Limiter;

  constructor(checkout: Checkout, options: EngineOptions) {
    const { top, env } = checkout;
    requireOwnDataDirs(checkout);
    this.#checkout = checkout;
    this.#options = options;
    const sharesCache = env.TF_PLUGIN_CACHE_DIR || readCliConfig({ directory: top, env }, () => {}).pluginCacheDir;
    this.#initLimiter = sharesCache && !options.initsAtOnce ? limiter(1) : (task) => task();
  }

  siteOf({ name }: Root): Site {
    return { directory: join(this.#checkout.top, name), env: this.#checkout.env };
  }

  /** Starts the root's log, and so comes before any other command. */
  async init(root: Root, { backend = true, upgrade = false } = {}): Promise<void> {
    refuseUnit(root);
    const log = this.#fileOf(root, "log");
    await onDisk("failed-to-write-the-log", `${log} cannot be written`, async () => {
      await mkdir(join(log, ".."), { recursive: true });
      await rm(log, { force: true });
    });
    const flags = [
      ...(backend ? backendFlagsOf(this.#checkout, root) : ["-backend=false"]),
      ...(upgrade ? ["-upgrade"] : []),
      // A backend, a module's source or an encryption key may use variables.
      ...varFileFlagsOf(this.#checkout, root),
    ];
    await this.#initLimiter(() => this.#run(root, ["init", "-input=false", ...flags]));
  }

  async validate(root: Root): Promise<void> {
    await this.#run(root, ["validate"]);
  }

  async test(root: Root): Promise<void> {
    await this.#run(root, ["test", ...varFileFlagsOf(this.#checkout, root)]);
  }

  /** Saves a plan, and says whether it has changes and which warnings were printed. */
  async plan(root: Root, flags: readonly string[]): Promise<{ hasChanges: boolean; printed: RootWarning[] }> {
    const args = ["plan", "-input=false", "-detailed-exitcode", `-out=${this.planFileOf(root)}`, ...this.#lockFlags()];
    const { status, logged } = await this.#run(
      root,
      [...args, ...varFileFlagsOf(this.#checkout, root), ...flags],
      [0, 2],
    );
    return { hasChanges: status === 2, printed: printedWarnings(logged) };
  }

  planFileOf(root: Root): string {
    return this.#fileOf(root, "tfplan");
  }

  /** The saved plan, and the plan itself if plumb made it. That one has more than its JSON says. */
  async readPlan(root: Root): Promise<{ readonly input: GuardInput; readonly own: Plan | undefined }> {
    const [path, site] = [this.planFileOf(root), this.siteOf(root)];
    const show = async (): Promise<string> =>
      (await this.#run(root, ["show", "-json", ...(await this.#keyFlags(root)), path])).stdout;
    const bytes = await onDisk("not-a-plan", `${path} cannot be read`, () => readFile(path));
    const variables = varFilesOf(this.#checkout, root).map((file) => ({ file }));
    const own = isPlanFile(bytes) ? await openPlanFile(site, bytes, { variables }) : undefined;
    if (own) return { input: guardInputOf(own, site, show), own };
    const json = await show();
    const plan = withRemoteSecrets(normalizePlanJson(json, "The plan"), root.upstreamSecrets);
    return { input: guardInputInDirectory(plan, site, json), own };
  }

  async managesObjects(root: Root): Promise<boolean> {
    // Older engines refuse variables here, so they are given only if the state cannot be read without them.
    const show = (...flags: string[]) => this.#run(root, ["show", "-json", ...flags]);
    const { stdout } = await show().catch(() => show(...varFileFlagsOf(this.#checkout, root)));
    return /"mode": ?"managed"/.test(stdout);
  }

  async apply(root: Root, flags: readonly string[], { hasEphemeral }: { hasEphemeral: boolean }): Promise<void> {
    await this.#run(root, [
      "apply",
      "-input=false",
      ...this.#lockFlags(),
      ...(hasEphemeral ? varFileFlagsOf(this.#checkout, root) : await this.#keyFlags(root)),
      ...flags,
      this.planFileOf(root),
    ]);
  }

  /** Deletes the saved plan, since it holds secrets. */
  discardPlan(root: Root): Promise<void> {
    return rm(this.planFileOf(root), { force: true }).catch(() => {});
  }

  async isPlanEncrypted(root: Root): Promise<boolean> {
    const path = this.planFileOf(root);
    const bytes = await onDisk("not-a-plan", `${path} cannot be read`, () => readFile(path));
    return isEncryptedPlan(bytes) || isEncryptedByOpenTofu(bytes);
  }

  /** The key of an encrypted plan may come from a variable. Older engines refuse variables beside any other plan. */
  async #keyFlags(root: Root): Promise<string[]> {
    return (await this.isPlanEncrypted(root)) ? varFileFlagsOf(this.#checkout, root) : [];
  }

  #lockFlags(): string[] {
    const { lockTimeoutMs } = this.#options;
    return lockTimeoutMs === undefined ? [] : [`-lock-timeout=${Math.ceil(lockTimeoutMs)}ms`];
  }

  #fileOf(root: Root, extension: string): string {
    return join(dataDir(this.siteOf(root)), `plumb-roots.${extension}`);
  }

  async #run(root: Root, args: readonly string[], accepted?: number[]) {
    const { engine, signal, stopSignal } = this.#options;
    const [command] = args;
    if (signal?.aborted) throw new EngineError(`${engine[0]} ${command} was not started, after an interrupt.`);
    const site = { ...this.siteOf(root), log: this.#fileOf(root, "log") };
    return runEngine({ ...site, engine, signal: command === "apply" ? stopSignal : signal }, args, accepted);
  }
}
