import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure } from "../../src/diagnostics/diagnostic.ts";
import { editsBetween } from "../../src/state/edits.ts";
import { formatRecord, hashOf } from "../../src/state/journal.ts";
import { readState } from "../../src/state/recovery.ts";
import { StateSession } from "../../src/state/session.ts";
import { emptyState } from "../../src/state/state.ts";
import { formatState, parseState } from "../../src/state/tfstate.ts";

const real = parseState(readFileSync(new URL("fixtures/terraform.json", import.meta.url), "utf8"), "fixture");
const [a, b, c] = [2, 3, 4].map((index) => real.instances.get(`terraform_data.counted[${index}]`));
const ids = (state) => [...state.instances.keys()].sort();
const doubted = (state) => state.notes.inDoubt.map(({ address }) => address.id);

/** A store whose files are the fields of `disk`. `history` has the disk as it was after each write. */
function memoryStore(disk = {}) {
  const history = [];
  const set = async (name, text) => {
    if (text !== undefined && disk.full?.includes(name)) throw failure("Failed to write", `${name}: no space left`);
    disk[name] = text;
    history.push({ ...disk });
  };
  const file = (name) => ({ name, read: async () => disk[name], write: (text) => set(name, text) });
  return {
    ...file("state"),
    disk,
    history,
    backup: file("backup"),
    rescue: file("rescue"),
    journal: {
      ...file("journal"),
      append: (text) => set("journal", (disk.journal ?? "") + text),
      close: async () => {},
      remove: () => set("journal", undefined),
    },
    tryLock: async () => ({ release: async () => {} }),
  };
}

const open = (store, warnings = []) =>
  StateSession.open(store, { lock: true, lockTimeoutMs: 0, operation: "test", warn: (w) => warnings.push(w.summary) });

const beginCreate = (session, { address }) => session.begin({ action: "create", address, planned: "{}" });

async function create(session, instance) {
  await session.commit([{ kind: "put", instance }], await beginCreate(session, instance));
}

/** What a run leaves that is killed after creating `a`, while it creates `b`. */
async function killedRun() {
  const store = memoryStore();
  const session = await open(store);
  await create(session, a);
  await beginCreate(session, b);
  const left = { ...store.disk };
  await session.close();
  return left;
}

describe("replay", () => {
  test("a run that ends leaves a state and no journal", async () => {
    const store = memoryStore();
    const session = await open(store);
    await Promise.all([a, b, c].map((instance) => create(session, instance)));
    await session.close();
    expect(store.disk.journal).toBeUndefined();
    expect(parseState(store.disk.state, "state")).toMatchObject({ serial: 1, instances: { size: 3 } });
  });

  test("every kind of content in a real state passes through the journal", async () => {
    const store = memoryStore();
    const session = await open(store);
    await session.commit(editsBetween(emptyState, real));
    const replayed = await readState(memoryStore({ journal: store.disk.journal }));
    await session.close();
    expect(formatState({ ...real, ...replayed, lineage: real.lineage, serial: real.serial })).toBe(formatState(real));
  });

  test("what finished is recovered, and a create in flight is in doubt until it is made", async () => {
    const store = memoryStore(await killedRun());
    expect(doubted(await readState(store))).toEqual([b.address.id]);
    expect(store.history).toEqual([]);

    const warnings = [];
    const session = await open(store, warnings);
    expect(warnings).toEqual(["Recovered an interrupted run"]);
    expect(store.disk.journal).toBeUndefined();
    const written = parseState(store.disk.state, "state");
    expect([ids(written), doubted(written)]).toEqual([[a.address.id], [b.address.id]]);

    await create(session, b);
    await session.close();
    expect(store.disk.state).not.toContain('"plumb"');
  });

  test("a kill after any write of a run, or of its recovery, loses nothing that was acknowledged", async () => {
    const store = memoryStore({ state: formatState({ ...real, instances: new Map([[c.address.id, c]]) }) });
    const session = await open(store);
    await create(session, a);
    const created = store.history.length;
    const deleting = await session.begin({ action: "delete", address: c.address });
    await session.commit([{ kind: "drop", address: c.address }], deleting);
    const deleted = store.history.length;
    await session.close();

    for (const [index, disk] of store.history.entries()) {
      const recovering = memoryStore({ ...disk });
      await (await open(recovering)).close();
      for (const left of [disk, ...recovering.history]) {
        const state = await readState(memoryStore({ ...left }));
        expect(state.lineage).toBe(real.lineage);
        expect(state.instances.has(c.address.id)).toBe(index + 1 < deleted);
        expect(index + 1 >= created ? ids(state) : doubted(state)).toContain(a.address.id);
      }
    }
  });

  test("a journal that is cut at any byte gives the records before the cut", async () => {
    const { journal } = await killedRun();
    const [header, begin, commit] = journal.split("\n");
    for (let length = 0; length <= journal.length; length++) {
      const state = await readState(memoryStore({ journal: journal.slice(0, length) }));
      expect(state.instances.size).toBe(length >= [header, begin, commit].join("\n").length ? 1 : 0);
    }
  });
});

describe("a journal that cannot be replayed", () => {
  test("damage in the middle is refused", async () => {
    const { journal } = await killedRun();
    await expect(readState(memoryStore({ journal: journal.replace('"put"', '"pot"') }))).rejects.toThrow(
      /line 3 is damaged/,
    );
  });

  test("a later format is refused", async () => {
    const header = formatRecord({ kind: "header", lineage: "x", serial: 0, hash: "" });
    const json = JSON.stringify({ ...JSON.parse(header.slice(17)), version: 99 });
    const journal = `${hashOf(json).slice(0, 16)} ${json}\n`;
    await expect(readState(memoryStore({ journal }))).rejects.toThrow(/format version 99/);
  });

  test("a state that another engine has written since is left alone, and the merger is offered", async () => {
    const state = formatState({ ...real, instances: new Map([[c.address.id, c]]) });
    const store = memoryStore({ ...(await killedRun()), state });
    await expect(open(store)).rejects.toThrow(/State changed after an interrupted run/);
    expect(store.disk.state).toBe(state);
    expect(ids(parseState(store.disk.rescue, "rescue"))).toEqual([a.address.id, c.address.id]);
  });
});

describe("storage that fails", () => {
  test("without a journal nothing more begins, and what finished is still saved", async () => {
    const store = memoryStore();
    const session = await open(store);
    const intent = await beginCreate(session, a);
    store.disk.full = ["journal"];
    await expect(session.commit([{ kind: "put", instance: a }], intent)).rejects.toThrow(/no space/);
    await expect(beginCreate(session, b)).rejects.toThrow(/no space/);
    await session.close().catch(() => {});
    store.disk.full = [];
    const state = await readState(store);
    expect([ids(state), doubted(state)]).toEqual([[a.address.id], []]);
  });

  test("a state that cannot be written is recovered from the journal", async () => {
    const store = memoryStore({ full: ["state"] });
    const session = await open(store);
    await create(session, a);
    await expect(session.close()).rejects.toThrow(/All that this run finished is in journal/);
    expect(ids(await readState(store))).toEqual([a.address.id]);
  });

  test.each(["", '{"version": 4, "ser'])(
    "the state %j beside a good backup is an error that names it",
    async (state) => {
      await expect(readState(memoryStore({ state, backup: formatState(real) }))).rejects.toThrow(
        /The backup backup is sound/,
      );
    },
  );
});
