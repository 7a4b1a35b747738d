import { appendFileSync, openSync } from "node:fs";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Environment } from "../engine/options.ts";
import { systemReason } from "./files.ts";
import { parseBoolean } from "./flags.ts";

export const allowsInput = (env: Environment): boolean => parseBoolean(env.TF_INPUT ?? "") ?? true;

/** In automation nobody types the next command, so none is suggested. */
export const inAutomation = (env: Environment): boolean => Boolean(env.TF_IN_AUTOMATION);

export function logWriter(env: Environment, toStderr: (text: string) => void): ((line: string) => void) | undefined {
  const levels = [env.TF_LOG, env.TF_LOG_CORE, env.TF_LOG_PROVIDER];
  if (levels.every((level) => !level || level.toLowerCase() === "off")) return undefined;
  if (!env.TF_LOG_PATH) return (line) => toStderr(`${line}\n`);
  try {
    const file = openSync(env.TF_LOG_PATH, "a", 0o600);
    return (line) => {
      try {
        appendFileSync(file, `${line}\n`);
      } catch {
        toStderr(`${line}\n`);
      }
    };
  } catch (caught) {
    throw failure("Failed to open the log file", `TF_LOG_PATH names ${env.TF_LOG_PATH}: ${systemReason(caught)}.`);
  }
}
