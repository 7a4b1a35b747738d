import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const BUNDLE = fileURLToPath(new URL("../../dist/plumb.cjs", import.meta.url));

// A part loads when it is first used, so one that cannot would otherwise show only in the command that needs it.
test("every part of the bundle loads", () => {
  const loadAll =
    "console.log(Object.keys(parts).filter((name) => name !== entry).map((name) => requirePart(name).x).length)";
  const input = `require = module.constructor.createRequire(${JSON.stringify(BUNDLE)});
    ${readFileSync(BUNDLE, "latin1").replace("run(entry)", loadAll)}`;
  const count = execFileSync(process.execPath, ["-"], { input, encoding: "utf8" });
  expect(Number(count)).toBeGreaterThan(300);
});
