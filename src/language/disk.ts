import { readdirSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Files } from "./context.ts";

/** The real disk, with relative paths taken from a directory. */
export function diskFiles(directory: string): Files {
  const kindOf: Files["kindOf"] = (path) => {
    const found = statSync(resolve(directory, path), { throwIfNoEntry: false });
    return found && (found.isFile() ? "file" : found.isDirectory() ? "directory" : "other");
  };
  return {
    kindOf,
    read: (path) => readFileSync(resolve(directory, path)),
    list: (path) => (kindOf(path) === "directory" ? readdirSync(resolve(directory, path)) : []),
  };
}
