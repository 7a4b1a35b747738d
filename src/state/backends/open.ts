import { failure } from "../../base/diagnostic.ts";
import type { Range } from "../../base/source.ts";
import { identical } from "../../language/values/equality.ts";
import type { Revealed, Value } from "../../language/values/value.ts";
import { thisMachine } from "../../system/machine.ts";
import { azureBackend } from "./azurerm/backend.ts";
import type { Backend, BackendKind, OpeningContext } from "./backend.ts";
import { consulBackend } from "./consul/backend.ts";
import { gcsBackend } from "./gcs/backend.ts";
import { cloudBackend, remoteBackend } from "./hcp/backend.ts";
import { httpBackend } from "./http/backend.ts";
import { type Interrupts, interruptible } from "./interruptible.ts";
import { kubernetesBackend } from "./kubernetes/backend.ts";
import { localBackend } from "./local/backend.ts";
import { leaseLength } from "./locks/lease.ts";
import { pgBackend } from "./pg/backend.ts";
import { s3Backend } from "./s3/backend.ts";
import { asInOpenTofu, conformSettings } from "./setting-types.ts";
import { readSettings, type SettingsOwner } from "./settings.ts";

export { type Backend, checkWorkspaceName, DEFAULT_WORKSPACE } from "./backend.ts";

export type BackendConfiguration = {
  readonly type: string;
  readonly settings: ReadonlyMap<string, Value>;
  readonly at?: Range | undefined;
};

/** Each is loaded only if it is used. */
const KINDS = new Map(
  Object.entries({
    local: () => localBackend,
    s3: () => s3Backend,
    azurerm: () => azureBackend,
    gcs: () => gcsBackend,
    pg: () => pgBackend,
    http: () => httpBackend,
    consul: () => consulBackend,
    kubernetes: () => kubernetesBackend,
    remote: () => remoteBackend,
    cloud: () => cloudBackend,
  }),
);

/** Terraform or OpenTofu has these. */
const OTHER_TYPES = ["cos", "inmem", "oci", "oss"];

/** For `validate`, which opens no backend, and so passes those that only the other engines have. */
export function requireKnownBackendType(backend: Pick<BackendConfiguration, "type" | "at">): void {
  if (!OTHER_TYPES.includes(backend.type)) kindOf(backend);
}

function kindOf({ type, at }: Pick<BackendConfiguration, "type" | "at">): BackendKind {
  const kind = KINDS.get(type);
  if (kind) return kind();
  const known = [...KINDS.keys()].map((name) => `"${name}"`).join(", ");
  throw failure("unsupported-backend-type", `The "${type}" backend is not one that plumb has. It has ${known}.`, at);
}

/** The settings of a backend that are written as blocks. */
export const blockSettings = (type: string): readonly string[] => KINDS.get(type)?.().blocks ?? [];

/** An object with every setting of the backend, converted to its type, and null where it is not set. */
export const completeSettings = (configuration: BackendConfiguration): Revealed =>
  conformSettings(kindOf(configuration), configuration.settings, ownerOf(configuration));

export const settingsInOpenTofu = (configuration: BackendConfiguration): Value =>
  asInOpenTofu(kindOf(configuration), completeSettings(configuration));

const ownerOf = ({ type, at }: BackendConfiguration): SettingsOwner => ({
  name: `"${type}" backend`,
  code: "invalid-backend-configuration",
  otherSource: "with -backend-config",
  at,
});

export const isSameBackend = (a: BackendConfiguration, b: BackendConfiguration): boolean =>
  a.type === b.type && identical(completeSettings(a), completeSettings(b));

/** Relative paths in the settings start from `directory`. Touches no storage. */
export function openBackend(
  configuration: BackendConfiguration,
  { directory, env, hosts, blankState }: Omit<OpeningContext, "machine">,
  interrupts: Interrupts = {},
): Backend {
  const context = { directory, env, hosts, blankState, machine: thisMachine };
  const settings = readSettings(completeSettings(configuration), context, ownerOf(configuration));
  const kind = kindOf(configuration);
  // A disk has no retries to cut short, and a write to it must never be left half done.
  if (kind === localBackend) return kind.open(settings, context);
  return interruptible((signal) => kind.open(settings, { ...context, signal }), {
    signal: interrupts.signal,
    stopSignal: interrupts.stopSignal,
    clock: thisMachine.clock,
    outageMs: leaseLength(env),
  });
}
