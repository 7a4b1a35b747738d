import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const SCENARIOS = fileURLToPath(new URL("scenarios", import.meta.url));

function readScenario(file) {
  const source = readFileSync(file, "utf8");
  const [script, ...parts] = source.split(/^-- (.+) --\n/m);
  const header = (name) => [...script.matchAll(new RegExp(`^# ${name}: (.+)$`, "gm"))].map((match) => match[1]);
  return {
    name: `${basename(dirname(file))}/${basename(file, ".txt")}`,
    source,
    script,
    files: parts.flatMap((name, at) => (at % 2 === 0 ? [[name, parts[at + 1]]] : [])),
    reference: header("reference")[0] ?? "terraform",
    moto: header("needs").includes("moto"),
    masks: header("mask").map((pattern) => new RegExp(pattern, "g")),
    modules: header("module").map((line) => line.split(" ")),
  };
}

/** `name` is a group, `group/scenario`, or empty for all. */
export function findScenarios(name) {
  const path = join(SCENARIOS, name);
  if (existsSync(`${path}.txt`)) return [readScenario(`${path}.txt`)];
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no scenario "${name}".`);
  return readdirSync(path)
    .sort()
    .flatMap((entry) => findScenarios(join(name, basename(entry, ".txt"))));
}

const cloneOf = (repository) => join(process.env.MODULE_REPOS ?? "", repository);

/** The name of a public module that the scenario needs and that has no clone here. */
export const missingClone = ({ modules }) =>
  modules.find(([repository]) => !process.env.MODULE_REPOS || !existsSync(cloneOf(repository)))?.[0];

export function layOut({ files, modules }, root) {
  for (const [name, text] of files) {
    const file = name.startsWith("@") ? join(root, "stages", name.slice(1)) : join(root, "work", name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  for (const [repository, tag, folder] of modules) {
    const into = join(root, "work", folder);
    mkdirSync(into, { recursive: true });
    const archive = execFileSync("git", ["-C", cloneOf(repository), "archive", tag], { maxBuffer: 2 ** 30 });
    execFileSync("tar", ["-x", "-C", into], { input: archive });
  }
}
