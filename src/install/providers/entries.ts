import { formatSource, OPENTOFU_REGISTRY, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import { InstallError } from "../problems.ts";
import { LOCK_FILE, type LockEntry } from "./lock-file.ts";
import type { Found } from "./select.ts";

// Which entry of the lock file a package belongs to, and whether that entry allows it.

export const mismatch = ({ source }: LockEntry): InstallError =>
  new InstallError(
    `the package matches none of the checksums that ${LOCK_FILE} has for ${formatSource(source)}. It may have been altered. If the lock file was made on another platform, add this one with "plumb providers lock".`,
  );

/** A registry publishes a checksum for every platform at once, so such an entry leaves no honest package out. */
export const coversAllPlatforms = ({ hashes }: LockEntry): boolean =>
  hashes.filter((hash) => hash.startsWith("zh:")).length > 1;

export const newEntry = ({ source, version }: Pick<LockEntry, "source" | "version">): LockEntry => ({
  source,
  version,
  constraints: "",
  hashes: [],
});

type Evidence = {
  /** Whether an entry's checksums allow the package. */
  allows(entry: LockEntry): boolean;
  /** Whether the lock file may gain an entry. */
  readonly mayAdd: boolean;
};

/** `locked` are the provider's entries, of any version. The entry may be a new one. Throws on a mismatch. */
export function entryFor(found: Found, locked: readonly LockEntry[], { allows, mayAdd }: Evidence): LockEntry {
  const [pin] = locked;
  const isOpenTofus = found.source.host === OPENTOFU_REGISTRY;
  if (pin?.version !== found.version)
    return newEntry({ ...found, source: isOpenTofus || !pin ? found.source : pin.source });

  const own = locked.find(({ source }) => source.host === found.source.host);
  const entry = own ?? pin;
  if (!own && isOpenTofus && mayAdd) {
    // OpenTofu builds HashiCorp's providers itself. Any other author's archives are the same in both registries.
    const mayDiffer = found.source.namespace === "hashicorp" || !coversAllPlatforms(pin);
    if (allows(pin) ? found.origin.kind === "registry" : mayDiffer) return newEntry(found);
  }
  if (allows(entry)) return entry;
  if (own || !isOpenTofus || mayAdd) throw mismatch(entry);
  throw new InstallError(
    `only OpenTofu's build of it can be had, and ${LOCK_FILE} has no checksum for that and may not be changed. Run "plumb providers lock", and commit the entry that it adds.`,
  );
}

/** The provider's entries with `entry` among them. */
export function withEntry(locked: readonly LockEntry[], entry: LockEntry): LockEntry[] {
  const others = locked.flatMap((other) => {
    if (other.source.host === entry.source.host) return [];
    if (other.version === entry.version) return other;
    // Terraform's entry decides the version, so it follows an upgrade. Terraform fills in its checksums again.
    return other.source.host === TERRAFORM_REGISTRY ? { ...entry, source: other.source, hashes: [] } : [];
  });
  return [...others, entry];
}
