import { expect, test } from "vitest";
import { PLUMB } from "../support/tools.ts";
import { project } from "./project.ts";

/** An engine that is plumb, except for what the first lines of its script do. */
const engineWith = (lines) => project({ engine: `#!/bin/sh\n${lines}\nexec "${process.execPath}" "${PLUMB}" "$@"\n` });

const verdicts = ({ stdout }) =>
  Object.fromEntries(JSON.parse(stdout).checks.map(({ name, verdict }) => [name, verdict]));

test("plumb has none of the faults that users reported against other engines", { timeout: 180_000 }, () => {
  const found = verdicts(project({}).must("canary", "-json"));
  expect(Object.keys(found).length).toBeGreaterThan(10);
  expect(Object.entries(found).filter(([, verdict]) => verdict !== "passed")).toEqual([]);
});

test.each([
  ["wrong", 1, '[ "$1" = plan ] && exit 0'],
  ["crashed", 1, '[ "$1" = plan ] && echo "panic: value is marked" && exit 11'],
  ["crashed", 1, '[ "$1" = plan ] && kill -9 $$'],
  ["timed-out", 1, '[ "$1" = plan ] && sleep 600'],
  ["unsupported", 0, `[ "$1" = plan ] && echo 'An argument named "identity" is not expected here.' && exit 1`],
])("an engine is judged %s, with status %i", (verdict, status, script) => {
  const timeout = verdict === "timed-out" ? "3s" : "1m";
  const ran = engineWith(script).run(
    "canary",
    "-engine=./engine",
    "-only=sensitive-identity",
    `-timeout=${timeout}`,
    "-json",
  );
  expect([ran.status, verdicts(ran)]).toEqual([status, { "sensitive-identity": verdict }]);
});

test("an accepted fault passes, and a mistyped name or a missing engine does not", () => {
  const { run } = engineWith('[ "$1" = plan ] && exit 0');
  const canary = (...args) => run("canary", "-engine=./engine", "-only=target-typo", ...args);
  expect(canary("-accept=target-typo")).toMatchObject({
    status: 0,
    said: expect.stringContaining("1 fault (1 accepted)"),
  });
  expect(canary("-accept=target-tipo")).toMatchObject({
    status: 1,
    said: expect.stringContaining('Did you mean "target-typo"?'),
  });
  expect(canary("-engine=./absent")).toMatchObject({ status: 1, said: expect.stringContaining("was not found") });
});
