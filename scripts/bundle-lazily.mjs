// Bundles the command line so that a run pays only for the code that it uses. A plan uses less than half.
//
// Each source file becomes a function, which V8 does not compile, nor keep in its code cache, until one of the file's
// exports is first used. So a file must do nothing, as it loads, that other files rely on. The engine's inner files
// are one such function together, since every plan needs them and calls between them are then direct.
import { relative } from "node:path";
import { transform } from "esbuild";
import { build } from "rolldown";
import { packagesOf, root } from "./bundle.mjs";

const INNER = /^src\/(base|language|config|secrets|providers|core\/(scope|planner|checker|plan)|state)\//;
const SELDOM =
  /^src\/(base\/diagnostic-codes|language\/functions|providers\/plugin|core\/plan\/(codec|json|file)|state\/(backends|editing|encryption|journal))/;

/** No export is ever assigned again, so none needs the getter that it is given. */
const EXPORT_GETTER =
  /^Object\.defineProperty\(exports, "([\w$]+)", \{\s*enumerable: true,\s*get: function\(\) \{\s*return ([\w$]+);\s*\}\s*\}\);/gm;

/** The name of a file's part. Each use of an import spells it, so it is short. */
function partNamer() {
  const names = new Map();
  return (id) => {
    const path = relative(root, id).replaceAll("\\", "/");
    const part = packagesOf([path])[0] ?? (INNER.test(path) && !SELDOM.test(path) ? "inner" : path);
    if (!names.has(part)) names.set(part, `_${names.size.toString(36)}`);
    return names.get(part);
  };
}

/** Runs inside the bundle. Node's own modules wait for their first use too, since some take 10 ms to load. */
function runParts(parts, entry, requireOutside) {
  const standIns = new Map();
  const run = (name) => {
    const module = { exports: {} };
    parts[name](module, module.exports, requirePart);
    return module.exports;
  };
  const standInFor = (name) => {
    let [isLoading, loaded] = [false, undefined];
    // The copy of a stand-in that a default import makes goes on asking after the first use.
    const get = (_, key) => {
      if (isLoading) throw new Error(`${name} is used while it loads`);
      isLoading = true;
      try {
        loaded ??= Object.setPrototypeOf(standIn, name in parts ? run(name) : requireOutside(name));
        return loaded[key];
      } finally {
        isLoading = false;
      }
    };
    const standIn = Object.create(new Proxy({}, { get }));
    return standIn;
  };
  const requirePart = (name) => {
    if (!(name in parts || name.startsWith("node:"))) return requireOutside(name);
    if (!standIns.has(name)) standIns.set(name, standInFor(name));
    return standIns.get(name);
  };
  run(entry);
}

/** Gives statements that need `require` and `__filename`, and the folder of each package that has code in them. */
export async function bundleLazily(entry, external) {
  const { output } = await build({
    cwd: root,
    input: entry,
    platform: "node",
    external: (name) => external.some((one) => name === one || name.startsWith(`${one}/`)),
    preserveEntrySignatures: false,
    write: false,
    output: {
      format: "cjs",
      // A script that is run from a code cache has no import().
      dynamicImportInCjs: false,
      topLevelVar: true,
      comments: false,
      chunkFileNames: "[name]",
      codeSplitting: { groups: [{ name: partNamer(), debugName: "parts" }], includeDependenciesRecursively: false },
    },
  });
  if (output.some(({ code }) => code.includes("__esm"))) throw new Error("A file would assign its exports late.");
  const parts = output.map(
    ({ fileName, code }) =>
      `"./${fileName}"(module, exports, require) {\n${code.replace(EXPORT_GETTER, "exports.$1 = $2;")}\n}`,
  );
  const start = output.find(({ isEntry }) => isEntry).fileName;
  const text = `"use strict";\n(${runParts})({\n${parts.join(",\n")}\n}, "./${start}", require);`;
  return {
    text: (await transform(text, { charset: "ascii", minifyWhitespace: true, lineLimit: 200 })).code,
    packages: packagesOf(output.flatMap(({ moduleIds }) => moduleIds.map((id) => relative(root, id)))),
  };
}
