import { shortSource } from "../addresses/provider.ts";
import type { InitStep } from "../engine/init.ts";
import { inert, paragraph } from "./prose.ts";
import type { Style } from "./style.ts";

type StepOf<Kind extends InitStep["kind"]> = Extract<InitStep, { kind: Kind }>;

const releaseName = ({ source, version }: Pick<StepOf<"provider-fetch">, "source" | "version">): string =>
  `${shortSource(source)} v${version}`;

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);

function printProgress({ subject, elapsedMs, bytes, totalBytes }: StepOf<"progress">): string {
  const amount =
    bytes === undefined ? "" : `${megabytes(bytes)}${totalBytes ? ` of ${megabytes(totalBytes)}` : ""} MB, `;
  return `- Still downloading ${inert(subject)}... [${amount}${Math.round(elapsedMs / 1000)}s elapsed]\n`;
}

export function printInitStep(step: InitStep, style: Style): string {
  const heading = (text: string): string => `${style.bold(text)}\n`;
  switch (step.kind) {
    case "empty":
      return (
        heading("plumb initialized in an empty directory!") +
        paragraph("There are no configuration files here. Write a .tf file, and run this again.", style)
      );
    case "backend":
      return heading("Initializing the backend...");
    case "modules":
      return heading("Initializing modules...");
    case "providers":
      return heading("Initializing provider plugins...");
    case "module":
      return inert(`- ${step.key} in ${step.directory}\n`);
    case "module-download":
      return inert(`Downloading ${step.address}${step.version && ` ${step.version}`} for ${step.key}...\n`);
    case "provider-search":
      return step.constraints
        ? `- Finding ${shortSource(step.source)} versions matching "${step.constraints}"...\n`
        : `- Finding latest version of ${shortSource(step.source)}...\n`;
    case "provider-locked":
      return `- Reusing previous version of ${shortSource(step.source)} from the dependency lock file\n`;
    case "provider-reused":
      return step.from === "cache"
        ? `- Using ${releaseName(step)} from the shared cache directory\n`
        : `- Using previously-installed ${releaseName(step)}\n`;
    case "provider-fetch":
      return step.platform
        ? `- Fetching ${releaseName(step)} for ${step.platform}...\n`
        : `- Installing ${releaseName(step)}...\n`;
    case "provider-fetched": {
      const what = step.platform
        ? `Retrieved ${releaseName(step)} for ${step.platform}`
        : `Installed ${releaseName(step)}`;
      return `- ${what} (${step.signer ? `signed, key ID ${step.signer}` : "unauthenticated"})\n`;
    }
    case "progress":
      return printProgress(step);
    case "lock-file":
      return paragraph(
        `plumb has ${step.change} .terraform.lock.hcl, which records the providers that it chose. Commit it, so that every run uses the same ones.`,
        style,
      );
  }
}

export function printInitialized(withAdvice: boolean, style: Style): string {
  const advice =
    'Run "plumb plan" to see what would change. Run "plumb init" again after a change of modules or providers.';
  return `\n${style.bold(style.green("plumb has been successfully initialized!"))}\n${withAdvice ? paragraph(advice, style) : ""}`;
}

export function printLocked(changed: boolean, style: Style): string {
  const outcome = changed ? "plumb has updated the lock file." : "The lock file needed no changes.";
  return `\n${style.bold(style.green("Success!"))} ${outcome}\n`;
}
