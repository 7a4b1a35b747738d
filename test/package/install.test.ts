import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { cleanEnv } from "../cli/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const timeout = 300_000;

// npm may need the machine's own authorities to reach its registry.
const env = { ...cleanEnv, NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

/** The tracked files as they now are, so that what is tested need not be committed yet. */
function copyOfSource() {
  const copy = scratch();
  const names = run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!test").split("\0");
  for (const name of names.filter((one) => one && existsSync(join(ROOT, one))))
    cpSync(join(ROOT, name), join(copy, name));
  return copy;
}

function appliesQuickstart(specifier) {
  const home = scratch({ "package.json": "{}" });
  run(home, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", specifier);
  const work = scratch();
  cpSync(join(home, "node_modules/plumbline/examples/quickstart"), work, { recursive: true });
  const plumb = (...args) => run(work, join(home, "node_modules/.bin/plumb"), ...args);
  plumb("init");
  expect(plumb("apply", "-auto-approve")).toContain("Apply complete! Resources: 3 added");
  expect(JSON.parse(plumb("output", "-json", "endpoints"))).toEqual({ api: "10.0.0.10:8080", web: "10.0.0.11:8443" });
  expect(plumb("plan")).toContain("No changes.");
  return home;
}

const REQUIRING = `
import plumbline = require("plumbline");
// @ts-expect-error: the types are real, and not "any".
const wrong: number = plumbline.openWorkspace(".").directory;
import("plumbline").then(({ PlumbError }) => {
  console.log(Object.keys(plumbline).sort().join(), PlumbError.prototype === plumbline.PlumbError.prototype);
});
`;

/** Type-checks the example, and a CommonJS caller, against the installed package alone, and runs them. */
function runsLibraryExample(home) {
  const examples = join(home, "node_modules/plumbline/examples");
  cpSync(join(examples, "library/deploy.mjs"), join(home, "deploy.mjs"));
  writeFiles(home, { "requiring.cts": REQUIRING });
  const flags = ["--strict", "--module", "node16", "--target", "es2022", "--lib", "es2022", "--types", "node"];
  const output = ["--allowJs", "--checkJs", "--outDir", "built"];
  const typeRoots = ["--typeRoots", join(ROOT, "node_modules/@types")];
  run(home, join(ROOT, "node_modules/.bin/tsc"), ...flags, ...typeRoots, ...output, "deploy.mjs", "requiring.cts");
  expect(run(home, process.execPath, "built/requiring.cjs")).toBe("PlumbError,openWorkspace,parse true\n");

  for (const name of ["blue", "green"]) cpSync(join(examples, "quickstart"), join(home, name), { recursive: true });
  const deploy = () => run(home, process.execPath, "deploy.mjs", "blue", "green");
  const first = deploy();
  expect(first).toMatch(/^((blue|green): .*\n)+$/);
  expect(first).toContain("blue: 3 added, 0 changed, 0 destroyed");
  expect(first).toContain('green: endpoints = {"api":"10.0.0.10:8080","web":"10.0.0.11:8443"}');
  expect(deploy().match(/no changes/g)).toHaveLength(2);
}

test("the packed tarball applies the quickstart, and serves as a library", { timeout }, () => {
  const folder = scratch();
  run(ROOT, "npm", "pack", "--pack-destination", folder);
  runsLibraryExample(appliesQuickstart(join(folder, readdirSync(folder)[0])));
});

test("an install from a git URL applies the quickstart", { timeout }, () => {
  const repository = copyOfSource();
  run(repository, "git", "init", "--quiet");
  run(repository, "git", "add", ".");
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"];
  run(repository, "git", ...identity, "commit", "--quiet", "--no-verify", "--message=source");
  appliesQuickstart(`git+${pathToFileURL(repository)}`);
});
