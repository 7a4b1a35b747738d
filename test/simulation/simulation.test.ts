import { readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { rewriteFile } from "../../src/system/rewrite.ts";
import { simulate } from "./simulate.ts";
import { STORAGES } from "./storages.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

async function firstFault(play, kind, seeds) {
  for (let seed = 1; seed <= seeds; seed++) {
    const [violation] = (await play(seed, kind)).violations;
    if (violation) return `seed ${seed}: ${violation}`;
  }
  return undefined;
}

test.each(Object.keys(STORAGES))("%s loses nothing under faults", async (kind) => {
  expect(await firstFault(simulate, kind, 80)).toBeUndefined();
});

test("a rewrite that is cut short at any byte leaves no valid mixture for another engine", async () => {
  const [before, after] = ['{"ids":["b2","c3"]}', '{"ids":["a1","b2","c3"]}'].map((text) => Buffer.from(text));
  const seen = new Set();
  let bytes = before;
  const write = async (part, position) => {
    for (const [at, byte] of part.entries()) {
      bytes = Buffer.concat([bytes.subarray(0, position + at), Buffer.of(byte), bytes.subarray(position + at + 1)]);
      try {
        seen.add(JSON.stringify(JSON.parse(bytes.toString())));
      } catch {}
    }
  };
  const nothing = async () => {};
  const [disk, file] = [
    { replace: nothing, remove: nothing },
    { size: () => bytes.length, write, truncate: nothing, sync: nothing },
  ];
  await rewriteFile(disk, "state", file, {
    length: after.length,
    chunks: () => [after.subarray(0, 12), after.subarray(12)],
  });
  expect([...seen]).toEqual([`${before}`, `${after}`]);
});

/** The simulation, built from the source with one passage replaced. */
async function withBug(file, passage, replacement) {
  const path = here(`../../src/${file}`);
  const source = readFileSync(path, "utf8");
  expect(source).toContain(passage);
  const contents = source.replace(passage, replacement);
  const setup = (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, (one) => (one.path === path ? { contents, loader: "ts" } : undefined));
  const outfile = here(`../../node_modules/.cache/planted-${crypto.randomUUID()}.mjs`);
  onTestFinished(() => rmSync(outfile));
  const options = { bundle: true, platform: "node", format: "esm", packages: "external" };
  await build({ ...options, entryPoints: [here("simulate.ts")], outfile, plugins: [{ name: "plant", setup }] });
  return (await import(outfile)).simulate;
}

describe("the simulation finds a planted bug", () => {
  test.each([
    {
      bug: "a run that cannot be seen on this machine is taken for dead",
      edit: ["system/presence.ts", 'if (!file) return "unknown";', 'if (!file) return "ended";'],
      found: /lock is held by|act at once/,
    },
    {
      bug: "a holder that cannot renew its lease works on",
      edit: ["state/backends/locks/heartbeat.ts", "BEATS_TO_GIVE_UP = 10", "BEATS_TO_GIVE_UP = 1000"],
      found: /act at once/,
    },
    {
      bug: "a run that was paused does not confirm its lock",
      edit: ["state/session.ts", "await written;\n      await this.#lock?.confirm();", "await written;"],
      found: /lock is held by/,
    },
    {
      bug: "a create in flight is forgotten",
      edit: ["state/journal/replay.ts", "withDoubts(draft.notes.inDoubt, open.values())", "draft.notes.inDoubt"],
      found: /neither stored nor named/,
    },
    {
      bug: "a journal is laid over a later write",
      edit: ["state/journal/merge.ts", "else keepTheirs(history);", "else keepOurs(history);"],
      found: /lacks|lost a later write|twice/,
    },
    {
      bug: "a write does not look at what it replaces",
      edit: ["state/writer.ts", "else if (hash !== this.#stored.hash)", "else if (false)"],
      found: /lacks|lost a later write/,
    },
    {
      bug: "a state in several Secrets is replaced without drafts",
      kind: "kubernetes",
      edit: ["state/backends/kubernetes/cell.ts", "of later.entries()", "of []"],
      found: /cannot be opened/,
    },
    {
      bug: "a rewrite that was cut short is not finished",
      kind: "local",
      edit: [
        "system/rewrite.ts",
        "await disk.replace(draftPath(path), encodeDraft(contentOfFile(file), content));",
        "",
      ],
      found: /cannot be opened/,
    },
  ])(
    "$bug",
    async ({ edit, found, kind = "s3 with a lock file" }) => {
      expect(await firstFault(await withBug(...edit), kind, 3000)).toMatch(found);
    },
    300_000,
  );
});
