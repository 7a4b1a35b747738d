// Builds dist/: the command line as plumb.cjs, which bin/plumb.cjs loads, the parts of its HTML page, and the library.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { bundle, dist, FOR_NODE, noticesOf, root } from "./bundle.mjs";
import { bundleLazily } from "./bundle-lazily.mjs";

const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** The dependencies load on first use. What every run needs is a development dependency, and so is bundled. */
const FOR_PACKAGE = { ...FOR_NODE, external: Object.keys(dependencies) };

/** A plumb that starts meanwhile finds the old file or the new one, whole. */
function write(name, text) {
  const path = join(dist, name);
  const draft = `${path}.${process.pid}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, path);
}

async function buildCommandLine() {
  const { text, packages } = await bundleLazily("src/cli/main.ts", FOR_PACKAGE.external);
  write("NOTICES", noticesOf(packages));
  // bin/plumb.cjs names its code cache after this first line, and so need not hash the bundle at every start.
  const digest = createHash("sha256").update(text).digest("hex").slice(0, 16);
  // As a module it runs itself. As a script it gives a function, which the loader would have to copy the text to make.
  const start = '((run) => (typeof require === "function" ? run(require, __filename, __dirname) : run))';
  write("plumb.cjs", `// ${digest}\n${start}((function (require, __filename, __dirname) {${text}\n}));\n`);
  for (const name of readdirSync(dist)) {
    if (name.endsWith(".cache") && !name.startsWith(digest)) rmSync(join(dist, name), { force: true });
  }
}

async function buildPage() {
  const options = { minify: true, target: "es2022" };
  write("page.js", (await bundle("src/views/page/browser/main.ts", options)).text);
  write("page.css", (await bundle("src/views/page/browser/page.css", options)).text);
}

/** Only the formats and the files that index.ts exports from are declared, so no type of the engine can be reached. */
function declareLibrary() {
  const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");
  const library = ["error", "parse", "state-types", "types", "workspace"].map((name) => `src/library/${name}.ts`);
  // A format imports only other formats. These files are the plumbing of writers and readers, which imports the engine.
  const plumbing = ["format-error.ts", "shape.ts", "writable.ts"];
  const formats = readdirSync(join(root, "src/formats")).filter((name) => !plumbing.includes(name));
  const files = [...library, ...formats.map((name) => `src/formats/${name}`)];
  const flags = ["--ignoreConfig", "--declaration", "--emitDeclarationOnly", "--noCheck", "--noResolve"];
  const args = [tsc, ...flags, "--rootDir", "src", "--outDir", "dist/library", "src/index.ts", ...files];
  execFileSync(process.execPath, args, { cwd: root, stdio: ["ignore", 2, 2] });
}

/** `import` is a wrapper around what `require` loads, so that a program that uses both has one PlumbError. */
async function buildLibrary() {
  write("library/package.json", '{ "type": "commonjs" }\n');
  write("library/index.js", (await bundle("src/index.ts", FOR_PACKAGE)).text);
  for (const name of ["index.mjs", "index.d.mts"]) write(`library/${name}`, 'export * from "./index.js";\n');
  declareLibrary();
}

await buildPage();
await buildCommandLine();
await buildLibrary();
