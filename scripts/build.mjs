// Bundles the command line into dist/plumb.cjs, which bin/plumb loads.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ["src/cli/main.ts"],
  bundle: true,
  write: false,
  platform: "node",
  target: "node20",
  format: "cjs",
  packages: "external",
  // A script that is run from a code cache has no import(), so lazy imports become require().
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "importMetaUrl" },
  banner: { js: '"use strict";\nconst importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
}).catch(() => process.exit(1));

// bin/plumb names its code cache after this first line, and so need not hash the bundle at every start.
const { text } = outputFiles[0];
const digest = createHash("sha256").update(text).digest("hex").slice(0, 16);

mkdirSync(dist, { recursive: true });
const draft = join(dist, `plumb.${process.pid}.tmp`);
writeFileSync(draft, `// ${digest}\n${text}`);
renameSync(draft, join(dist, "plumb.cjs"));

for (const name of readdirSync(dist)) {
  if (name.endsWith(".cache") && !name.startsWith(digest)) rmSync(join(dist, name), { force: true });
}
