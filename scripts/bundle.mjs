// What the builds of the npm package and of the single executable share.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const dist = join(root, "dist");

export const FOR_NODE = {
  platform: "node",
  target: "node20",
  format: "cjs",
  // A script that is run from a code cache has no import(), so lazy imports become require().
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "importMetaUrl" },
  banner: { js: '"use strict";\nconst importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
};

/** The folders of the packages that these files are in. */
export const packagesOf = (paths) =>
  [...new Set(paths.flatMap((path) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(path) ?? []))].sort();

/** Gives the bundle's text, and the folder of each package that has code in it. */
export async function bundle(entry, options) {
  const common = { absWorkingDir: root, entryPoints: [entry], bundle: true, write: false, metafile: true };
  const { outputFiles, metafile } = await build({ ...common, ...options }).catch(() => process.exit(1));
  return { text: outputFiles[0].text, packages: packagesOf(Object.keys(metafile.inputs)) };
}

/** A few packages keep their licence in their README. */
function licenceIn(folder) {
  const names = readdirSync(folder).filter((name) => /^(licen[cs]e|copying|notice)/i.test(name));
  if (names.length > 0) return names.map((name) => readFileSync(join(folder, name), "utf8").trim()).join("\n\n");
  const readme = join(folder, "README.md");
  return existsSync(readme)
    ? /^(?:#+ *)?licen[cs]e\b[\s\S]*/im.exec(readFileSync(readme, "utf8"))?.[0].trim()
    : undefined;
}

/** The notices of these packages. Those that share the text of a licence are listed together above it. */
export function noticesOf(packages) {
  const holders = new Map();
  for (const path of packages) {
    const folder = join(root, path);
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const text = licenceIn(folder) ?? `The package holds no text of its licence, and names it as ${license}.`;
    holders.set(text, [...(holders.get(text) ?? []), `${name} ${version} (${license})`]);
  }
  return Array.from(holders, ([text, names]) => notice(names.join("\n"), text)).join("");
}

export const notice = (title, text) => `${"=".repeat(80)}\n${title}\n\n${text}\n\n`;
