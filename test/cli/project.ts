import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratch, writeFiles } from "../support/scratch.ts";
import { PLUMB, providers } from "../support/tools.ts";

export const cleanEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(TF|AWS|PLUMB|GITHUB|GITLAB|NODE_EXTRA)_/.test(name)),
  ),
  AWS_EC2_METADATA_DISABLED: "true",
  NO_COLOR: "1",
  ...(providers.installed ? { TF_CLI_CONFIG_FILE: providers.cliConfig } : {}),
};

/** The text of a `terraform_data` block. */
export const thing = (name, ...lines) =>
  `resource "terraform_data" "${name}" {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;

/** A directory in which to run the real command. A last argument that is an object gives `env` or `input`. */
export function project(files, projectEnv = {}) {
  const directory = scratch(typeof files === "string" ? { "main.tf": files } : files);
  const run = (...args) => {
    const { env, input = "" } = typeof args.at(-1) === "object" ? args.pop() : {};
    const options = { cwd: directory, env: { ...cleanEnv, ...projectEnv, ...env }, input, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync(process.execPath, [PLUMB, ...args], {
      ...options,
      maxBuffer: 2 ** 28,
    });
    expect(stderr).not.toContain("This is a bug");
    // Prose is wrapped, so `said` has it on one line.
    return { status, stdout, stderr, said: (stdout + stderr).replace(/\s+/g, " ") };
  };
  const must = (...args) => {
    const ran = run(...args);
    expect(ran.status, ran.stdout + ran.stderr).toBe(0);
    return ran;
  };
  return {
    directory,
    run,
    must,
    /** Runs another program here, which must succeed, and gives its output. */
    other: (program, ...args) =>
      execFileSync(program, args, { cwd: directory, env: { ...cleanEnv, ...projectEnv }, encoding: "utf8" }),
    apply: (...args) => must("apply", "-auto-approve", ...args),
    list: (...args) =>
      run("state", "list", ...args)
        .stdout.split("\n")
        .filter(Boolean),
    write: (more) => writeFiles(directory, typeof more === "string" ? { "main.tf": more } : more),
    read: (name) => readFileSync(join(directory, name), "utf8"),
    has: (name) => existsSync(join(directory, name)),
    /** Runs it in the background, with standard input left open. */
    start(...args) {
      const child = spawn(process.execPath, [PLUMB, ...args], { cwd: directory, env: { ...cleanEnv, ...projectEnv } });
      onTestFinished(() => child.kill("SIGKILL"));
      let output = "";
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (chunk) => {
          output += chunk;
        });
      }
      return {
        child,
        output: () => output,
        until: (text) => expect.poll(() => output, { timeout: 30_000 }).toContain(text),
        ended: once(child, "close").then(([status]) => ({ status, output })),
      };
    },
  };
}

export const jsonLines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
