import { readFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, onDisk, writeAtomically } from "../../backends/files.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { Fields, reasonOf } from "../../state/fields.ts";
import { writeJson } from "../../values/json.ts";
import { sortedByKey } from "../../values/text.ts";
import { dataDir, type Site } from "../places.ts";

/** Where one module call was installed. `version` is empty unless the module came from a registry. */
export type ModuleRecord = { readonly source: string; readonly version: string; readonly directory: string };

/** By the names of the calls that lead to a module, joined with dots. */
export type Manifest = ReadonlyMap<string, ModuleRecord>;

const manifestPath = (site: Site): string => join(dataDir(site), "modules", "modules.json");

export function readManifest(site: Site): Manifest {
  try {
    const records = Fields.parse(readFileSync(manifestPath(site), "utf8").trim() || "{}")
      .objects("Modules")
      .map((fields) => {
        const [source, version, directory] = [
          fields.text("Source", ""),
          fields.text("Version", ""),
          fields.text("Dir"),
        ];
        return [fields.text("Key", ""), { source, version, directory }] as const;
      });
    return new Map(records.filter(([key]) => key !== ""));
  } catch (caught) {
    const code = errorCode(caught);
    if (code === "ENOENT" || code === "ENOTDIR") return new Map();
    const detail = `${manifestPath(site)} cannot be read: ${code ?? reasonOf(caught)}. Delete it and run "plumb init".`;
    throw failure("Failed to read module manifest", detail);
  }
}

export function writeManifest(site: Site, manifest: Manifest): Promise<void> {
  const all = sortedByKey([["", { source: "", version: "", directory: "." }], ...manifest]);
  const records = Array.from(all, ([key, { source, version, directory }]) => ({
    Key: key,
    Source: source,
    Version: version || undefined,
    Dir: directory,
  }));
  return onDisk("Failed to update module manifest", `${manifestPath(site)} cannot be written`, () =>
    writeAtomically(manifestPath(site), writeJson({ Modules: records }), { durable: false }),
  );
}
