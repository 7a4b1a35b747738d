import { expect, test } from "vitest";
import { project } from "./project.ts";

test("running out of file handles at any step is an ordinary error", () => {
  const exhaust = 'throw Object.assign(new Error("too many open files"), { code: "EMFILE" })';
  const { run } = project({ "main.tf": "locals { a = 1 }", "exhaust.cjs": `setImmediate(() => { ${exhaust} })` });
  const ran = run("plan", { env: { NODE_OPTIONS: "--require=./exhaust.cjs" } });
  expect(ran).toMatchObject({ status: 1, said: expect.stringContaining("Error: Too many open files") });
});
