import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));
const source = join(root, "src");

/** The rows of the table in the manual, so that the two cannot differ. */
const rows = readFileSync(join(root, "docs/architecture.md"), "utf8")
  .split("\n")
  .filter((line) => line.startsWith("| `"))
  .map((line) => Array.from(line.split("|")[1].matchAll(/`([\w.]+)`/g), ([, name]) => name));

const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
const textOf = (file) => readFileSync(join(source, file), "utf8");
const folderOf = (file) => file.split(sep)[0];
const rowOf = (file) => rows.findIndex((row) => row.includes(folderOf(file)));

test("every folder has a row in the architecture", () => {
  assert.deepEqual([...new Set(files.filter((file) => rowOf(file) < 0).map(folderOf))], []);
});

test("a folder imports only from the rows above its own", () => {
  const imports = files.flatMap((file) =>
    Array.from(textOf(file).matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g), ([, path]) => ({
      file,
      target: relative(source, join(source, dirname(file), path)),
    })),
  );
  const upwards = imports.filter(
    ({ file, target }) => folderOf(file) !== folderOf(target) && rowOf(target) >= rowOf(file),
  );
  assert.ok(imports.length > files.length);
  assert.deepEqual(upwards, []);
});

test("only the command line touches argv, stdio, signals and the exit status", () => {
  const touches =
    /\bconsole\.(log|warn|error)\(|\bprocess\.(argv|stdin|stdout|stderr|exit|exitCode|chdir)\b|\bprocess\.on(ce)?\("SIG/;
  assert.deepEqual(
    files.filter((file) => folderOf(file) !== "cli" && touches.test(textOf(file))),
    [],
  );
});

test("the commands and the library plan, guard and apply only through the API", () => {
  const goesAround = /^import (?!type)[^;]*\/(engine\/engine|api\/gate|guard\/(guard|audit))\.ts"/m;
  assert.deepEqual(
    files.filter((file) => ["cli", "library"].includes(folderOf(file)) && goesAround.test(textOf(file))),
    [],
  );
});
