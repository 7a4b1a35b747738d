import { expect, test } from "vitest";
import { project } from "../cli/project.ts";
import { tools } from "../support/tools.ts";

test.each([
  ["terraform", { "sensitive-identity": "crashed", "targeted-dependency-is-applied": "passed" }],
  ["tofu", { "sensitive-identity": "unsupported", "targeted-dependency-is-applied": "wrong" }],
])("canary finds the known fault of %s", (engine, wanted) => {
  const only = Object.keys(wanted).map((name) => `-only=${name}`);
  const { status, stdout } = project({}).run(
    "canary",
    `-engine=${tools("references").program(engine)}`,
    "-json",
    ...only,
  );
  expect(status).toBe(1);
  expect(Object.fromEntries(JSON.parse(stdout).checks.map(({ name, verdict }) => [name, verdict]))).toEqual(wanted);
});
