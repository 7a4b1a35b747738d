import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  formatSource,
  type ProviderSource,
  parseProviderSource,
  TERRAFORM_REGISTRY,
} from "../../addresses/provider.ts";
import { parseVersion } from "../../addresses/version.ts";
import { onDisk, writeAtomically } from "../../backends/files.ts";
import { readSourceFile } from "../../config/sources.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { readBody } from "../../syntax/body.ts";
import { parseFile } from "../../syntax/parse.ts";
import { asList } from "../../syntax/static.ts";
import type { Expression, SyntaxBlock } from "../../syntax/tree.ts";
import { compareText, quoteText } from "../../values/text.ts";

export const LOCK_FILE = ".terraform.lock.hcl";

export type LockEntry = {
  readonly source: ProviderSource;
  readonly version: string;
  /** Empty if there are none. */
  readonly constraints: string;
  readonly hashes: readonly string[];
};

/** `header` is the comment at the top, which is kept so that engines taking turns do not rewrite it. */
export type LockFile = { readonly header: string; readonly entries: readonly LockEntry[] };

const HEADER = '# "plumb init" maintains this file. Keep it in version control.\n';
const INVALID = "Invalid dependency lock file";

function literal(expression: Expression, pattern: RegExp, what: string): string {
  if (expression.kind === "string" && pattern.test(expression.value)) return expression.value;
  throw failure(INVALID, `This must be ${what}.`, expression.range);
}

function readEntry({ labels, labelRanges, body, header }: SyntaxBlock): LockEntry {
  const { attributes } = readBody(body, { required: ["version"], attributes: ["constraints", "hashes"] });
  const [version, constraints, hashes] = ["version", "constraints", "hashes"].map(
    (name) => attributes.get(name)?.expression,
  );
  const versionText = version && literal(version, /^\d+\.\d+\.\d/, 'a version, such as "1.2.0"');
  if (!versionText || !parseVersion(versionText)) throw failure(INVALID, "The version is not valid.", header);
  const list = hashes ? asList(hashes) : [];
  if (!list) throw failure(INVALID, "This must be a list of checksums.", hashes?.range);
  return {
    source: parseProviderSource(labels[0] ?? "", labelRanges[0]),
    version: versionText,
    constraints: constraints ? literal(constraints, /^/, "a string") : "",
    hashes: list.map((hash) => literal(hash, /^\w+:./, 'a checksum, such as "h1:..."')),
  };
}

export function readLockFile(directory: string): LockFile {
  if (!existsSync(join(directory, LOCK_FILE))) return { header: HEADER, entries: [] };
  const file = readSourceFile(directory, LOCK_FILE, "Failed to read dependency lock file");
  const entries = new Map<string, LockEntry>();
  for (const block of readBody(parseFile(file), { blocks: new Map([["provider", ["source"]]]) }).blocks) {
    const entry = readEntry(block);
    const name = formatSource(entry.source);
    if (entries.has(name)) throw failure("Duplicate provider lock", `${name} has two entries.`, block.header);
    entries.set(name, entry);
  }
  return { header: /^(?:#.*\r?\n)+/.exec(file.text)?.[0] ?? HEADER, entries: [...entries.values()] };
}

function formatEntry({ source, version, constraints, hashes }: LockEntry): string {
  const lines = constraints
    ? [`version     = ${quoteText(version)}`, `constraints = ${quoteText(constraints)}`]
    : [`version = ${quoteText(version)}`];
  const distinct = [...new Set(hashes)].sort(compareText);
  if (distinct.length > 0) lines.push("hashes = [", ...distinct.map((hash) => `  ${quoteText(hash)},`), "]");
  return `\nprovider "${formatSource(source)}" {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
}

/** Equal for entries that say the same, in whatever order. */
export function formatEntries(entries: readonly LockEntry[]): string {
  const key = ({ source }: LockEntry): string => [source.host, source.namespace, source.type].join("\0");
  return entries
    .toSorted((a, b) => compareText(key(a), key(b)))
    .map(formatEntry)
    .join("");
}

export const writeLockFile = (directory: string, { header, entries }: LockFile): Promise<void> =>
  onDisk("Failed to update dependency lock file", `${LOCK_FILE} cannot be written`, () =>
    writeAtomically(join(directory, LOCK_FILE), header + formatEntries(entries)),
  );

/**
 * The entries that stand for a provider. A public one may have an entry under each registry. Terraform's then comes
 * first and decides the version, since the other is one that plumb added for OpenTofu's build of that version.
 */
export function entriesFor({ entries }: LockFile, source: ProviderSource): LockEntry[] {
  const all = entries.filter((entry) => entry.source.id === source.id);
  const pin = all.find((entry) => entry.source.host === TERRAFORM_REGISTRY) ?? all[0];
  return pin ? [pin, ...all.filter((entry) => entry !== pin && entry.version === pin.version)] : [];
}
