import { expect, test } from "vitest";
import { project } from "./project.ts";

const EXHAUST = '() => { throw Object.assign(new Error("too many open files"), { code: "EMFILE" }) }';

test.each([
  ["at any step", `setImmediate(${EXHAUST})`],
  [
    "while the result is printed",
    `const fs = require("node:fs"), { write } = fs;
     fs.write = (...args) => { fs.write = write; process.nextTick(${EXHAUST}); write(...args) }`,
  ],
])("running out of file handles %s is an ordinary error", (_, script) => {
  const { run } = project({ "main.tf": "locals { a = 1 }", "exhaust.cjs": script });
  const ran = run("plan", { env: { NODE_OPTIONS: "--require=./exhaust.cjs" } });
  expect(ran).toMatchObject({ status: 1, said: expect.stringContaining("Error: Too many open files") });
});
