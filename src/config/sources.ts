import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { type DiagnosticKind, failure } from "../base/diagnostic.ts";
import type { SourceFile } from "../base/source.ts";
import { decodeSource } from "../language/syntax/decode.ts";
import { MAX_FILE_BYTES } from "../language/syntax/limits.ts";
import { compareText } from "../language/values/text.ts";

/** Gives the configuration files of a directory, in name order, or undefined if there is no such directory. */
export type Sources = (directory: string) => readonly SourceFile[] | undefined;

export const CONFIGURATION_FILE = /^[^.#].*\.(tf|tofu)(\.json)?$/s;

export const isOverride = (name: string): boolean => /(^|[/_])override\.(tf|tofu)(\.json)?$/.test(name);

export const isQueryFile = (name: string): boolean => /^[^.#].*\.tfquery\.(hcl|json)$/s.test(name);

/** Reads a file that a user wrote. `kind` is that of the error if it cannot be read. */
export function readSourceFile(base: string, name: string, kind: DiagnosticKind = "failed-to-read-file"): SourceFile {
  const file = path.resolve(base, name);
  let bytes: Uint8Array | undefined;
  try {
    if (statSync(file).size <= MAX_FILE_BYTES) bytes = readFileSync(file);
  } catch (caught) {
    const { code } = caught as NodeJS.ErrnoException;
    throw failure(kind, code === "ENOENT" ? `${name} does not exist.` : `${name} cannot be read (${code}).`);
  }
  if (bytes) return decodeSource(name, bytes);
  throw failure("file-is-too-large", `${name} is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB. Split it.`);
}

/** The names of what is not a directory in a directory, in order. */
export function fileNames(directory: string): string[] | undefined {
  try {
    const entries = readdirSync(directory, { withFileTypes: true });
    return entries.flatMap((entry) => (entry.isDirectory() ? [] : entry.name)).sort(compareText);
  } catch (caught) {
    const { code } = caught as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw failure("failed-to-read-module-directory", `${directory} cannot be read (${code}).`);
  }
}

export const diskSources =
  (base: string): Sources =>
  (directory) => {
    const names = fileNames(path.resolve(base, directory))?.filter((name) => CONFIGURATION_FILE.test(name));
    const hidden = new Set(names?.filter((name) => /\.tofu(\.json)?$/.test(name)).map(asTerraformName));
    return names?.filter((name) => !hidden.has(name)).map((name) => readSourceFile(base, path.join(directory, name)));
  };

const queryFiles = (base: string): SourceFile[] =>
  (fileNames(base) ?? []).filter(isQueryFile).map((name) => readSourceFile(base, name));

/** The files on disk, with the query files as a part of the root module. */
export const querySources = (base: string): Sources => queryFiles(base).reduce(withRootFile, diskSources(base));

/** The same files, and one more in the root module. */
export const withRootFile =
  (sources: Sources, file: SourceFile): Sources =>
  (directory) =>
    directory === "." ? [...(sources(".") ?? []), file] : sources(directory);

export const asTerraformName = (name: string): string => name.replace(/\.tofu(\.json)?$/, ".tf$1");

/** The files that a saved plan carries. */
export const savedSources =
  (texts: ReadonlyMap<string, string>): Sources =>
  (directory) =>
    [...texts].filter(([name]) => path.dirname(name) === directory).map(([name, text]) => ({ name, text }));
