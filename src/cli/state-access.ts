import { resolve } from "node:path";
import { localStore } from "../backends/local.ts";
import type { Backend } from "../backends/open.ts";
import { loadRootModule } from "../engine/configuration.ts";
import { backendOf, configuredBackend, currentWorkspace } from "../engine/store.ts";
import type { SurgeryOptions } from "../engine/surgery/session.ts";
import type { StateStore } from "../state/store.ts";
import type { Session } from "./command.ts";
import { flag, type Parsed } from "./flags.ts";
import { lockFlags, variableFlags, variableOptions } from "./options.ts";

export const stateFileFlags = { state: flag.text("FILE", "Use this state file, and not the configured backend") };

export const surgeryFlags = {
  ...stateFileFlags,
  backup: flag.text("FILE", 'Keep the state as it was in this file, or with "-" nowhere'),
  ...lockFlags,
  ...variableFlags,
};

/** A backend block may use variables. */
export async function backendFor(context: Session & Parsed<typeof variableFlags>): Promise<Backend> {
  const { place } = context;
  return backendOf(place, await configuredBackend(place, loadRootModule(place, variableOptions(context))));
}

export const fileStore = (path: string, { directory }: Session): StateStore =>
  localStore({ path: resolve(directory, path), directory });

export async function storeFor(context: Session & Parsed<typeof variableFlags & typeof stateFileFlags>) {
  if (context.flags.state) return fileStore(context.flags.state, context);
  return (await backendFor(context)).store(await currentWorkspace(context.place));
}

export function surgeryOptions(
  operation: string,
  { flags, directory, signal, reporter }: Session & Parsed<typeof lockFlags> & { flags: { backup?: string } },
): SurgeryOptions {
  const { lock, lockTimeout, backup } = flags;
  return { operation, directory, backup, lock, lockTimeoutMs: lockTimeout, signal, onEvent: reporter.event };
}
