import type { InitStep } from "../engine/workspace.ts";
import { paragraph } from "./prose.ts";
import type { Style } from "./style.ts";

export function printInitStep(step: InitStep, style: Style): string {
  const heading = (text: string): string => `${style.bold(text)}\n`;
  switch (step.kind) {
    case "backend":
      return heading("Initializing the backend...");
    case "modules":
      return heading("Initializing modules...");
    case "module":
      return `- ${step.key} in ${step.directory}\n`;
    case "providers":
      return heading("Initializing provider plugins...");
    case "provider":
      return `- ${step.event.kind}\n`;
    case "empty":
      return (
        heading("plumb initialized in an empty directory!") +
        paragraph("There are no configuration files here. Write a .tf file, and run this again.", style)
      );
  }
}

export function printInitialized(withAdvice: boolean, style: Style): string {
  const advice =
    'Run "plumb plan" to see what would change. Run "plumb init" again after a change of modules or providers.';
  return `\n${style.bold(style.green("plumb has been successfully initialized!"))}\n${withAdvice ? paragraph(advice, style) : ""}`;
}
