// Times "plumb roots affected" on a generated repository of 300 roots and 40 shared modules, and checks each answer.
//
//   npm run build && node bench/roots.mjs
import { deepEqual } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { monorepo, SAMPLE_CHANGES } from "./monorepo.mjs";

const PLUMB = fileURLToPath(new URL("../bin/plumb", import.meta.url));
const RUNS = 5;
const TARGET_SECONDS = 2;

const cwd = mkdtempSync(join(tmpdir(), "plumb-bench-"));
const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" });
const git = (...args) => run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", ...args);

function timed(wanted) {
  const start = performance.now();
  const { roots } = JSON.parse(run(process.execPath, PLUMB, "roots", "affected", "-base=main", "-format=json"));
  const seconds = (performance.now() - start) / 1000;
  deepEqual(roots.map(({ name }) => name).sort(), wanted);
  return seconds;
}

try {
  const { files, affectedBy } = monorepo({ roots: 300, modules: 40 });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  git("init", "-qb", "main");
  git("add", "-A");
  git("commit", "-qm", "start");

  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}; the median of ${RUNS} runs`);
  for (const changed of SAMPLE_CHANGES) {
    appendFileSync(join(cwd, changed), "\n");
    const wanted = affectedBy(changed);
    const median = Array.from({ length: RUNS }, () => timed(wanted)).sort((a, b) => a - b)[RUNS >> 1];
    console.log(`${median.toFixed(2)} s  ${String(wanted.length).padStart(3)} roots, exact  ${changed}`);
    if (median > TARGET_SECONDS) process.exitCode = 1;
    git("checkout", "--", ".");
  }
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
