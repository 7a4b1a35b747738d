// The writers: plumb, through its real session, and another engine.
import { diagnosticsOf } from "../../src/base/diagnostic.ts";
import { onAbort } from "../../src/base/interrupts.ts";
import { parseAddress } from "../../src/language/addresses/parse.ts";
import { interruptible } from "../../src/state/backends/interruptible.ts";
import { doubtWarning } from "../../src/state/doubts.ts";
import { draftOf, edit } from "../../src/state/edits.ts";
import { StateSession } from "../../src/state/session.ts";
import { emptyState } from "../../src/state/state.ts";
import { formatState, parseState } from "../../src/state/tfstate.ts";
import { diskOf } from "./disk.ts";
import { attributesOf, contentsOf } from "./oracle.ts";

const ADDRESSES = ["a", "b", "c", "d"].map((name) => parseAddress(`thing.${name}`));

const resource = { mode: "managed", type: "thing", name: "a", provider: 'provider["example.test/test/thing"]' };
const sample = { version: 4, resources: [{ ...resource, instances: [{ schema_version: 0, attributes: {} }] }] };
const [TEMPLATE] = parseState(JSON.stringify(sample), "").instances.values();

const objectOf = (id, revision) => ({ ...TEMPLATE.current, attributes: JSON.stringify({ id, revision }) });
const put = (address, current, deposed = new Map()) => ({
  kind: "put",
  instance: { ...TEMPLATE, address, current, deposed },
});
const drop = (address) => ({ kind: "drop", address });

/** Changes a few objects, as an apply does. `engine` has the state, `begin`, `commit`, and `call` for a provider. */
async function apply({ world, oracle }, run, engine) {
  const stored = (address) => engine.state().instances.get(address.id);

  async function create(address, deposed) {
    const token = `t${oracle.nextRevision()}`;
    // Some objects are known by a name that the configuration gives, so the same one can be made again.
    const id = world.usesNames ? `name-${address.block.name}-${deposed?.size ?? 0}` : `id-${token}`;
    const begun = await engine.begin({ action: "create", address, planned: JSON.stringify({ token }) });
    const made = await engine.call(`create ${id}`, () => !oracle.live(id) && oracle.create(run, id, token, address.id));
    if (made) oracle.put(run, id, address.id);
    await engine.commit(
      made ? [put(address, objectOf(id, 0), deposed)] : [],
      begun,
      () => made && Object.assign(made, { savedAt: world.now }),
    );
    return made;
  }

  async function remove(address, object, edit) {
    const { id } = attributesOf(object);
    const begun = await engine.begin({ action: "delete", address });
    const deleted = await engine.call(`delete ${id}`, () =>
      Object.assign(oracle.live(id) ?? {}, { isAlive: false, deletedAt: world.now }),
    );
    await engine.commit(deleted ? [edit] : [], begun, () => deleted && Object.assign(deleted, { isDeleteSaved: true }));
    return deleted;
  }

  async function update(address, { current, deposed }) {
    const { id } = attributesOf(current);
    const begun = await engine.begin({ action: "update", address });
    const revision = await engine.call(`update ${id}`, () => oracle.live(id) && oracle.nextRevision());
    if (revision) oracle.put(run, id, address.id);
    const saved = () =>
      revision &&
      !run.isPlumb &&
      Object.assign(oracle.live(id) ?? {}, { savedRevision: revision, updatedAt: world.now });
    await engine.commit(revision ? [put(address, objectOf(id, revision), deposed)] : [], begun, saved);
  }

  async function change(address) {
    const instance = stored(address);
    if (!instance) return create(address);
    const { current, deposed } = instance;
    const removeDeposed = (old) => remove(address, old, put(address, stored(address).current));
    if (deposed.size > 0) return removeDeposed(deposed.get("00000001"));
    const action = world.pick(["update", "delete", "replace", "create first"]);
    if (action === "update") return update(address, instance);
    if (action === "create first")
      return (await create(address, new Map([["00000001", current]]))) && removeDeposed(current);
    return (await remove(address, current, drop(address))) && action === "replace" && create(address);
  }

  const isGone = ({ current, deposed }) => deposed.size === 0 && !oracle.live(attributesOf(current).id);
  const first = world.chance(0.7)
    ? [...engine.state().instances.values()].filter(isGone).map(({ address }) => drop(address))
    : [];
  const [from, to] = [world.pick(ADDRESSES), world.pick(ADDRESSES)];
  if (world.chance(0.4) && stored(from) && !stored(to) && !isGone(stored(from))) {
    first.push(drop(from), put(to, stored(from).current, stored(from).deposed));
    for (const { id, address } of contentsOf(engine.state()))
      if (address === from.id) oracle.put(run, id, to.id, from.id);
  }
  await engine.commit(first);

  const lane = async (addresses) => {
    for (const address of addresses) if (world.chance(0.6) && !engine.isInterrupted()) await change(address);
  };
  const outcomes = await Promise.allSettled([lane(ADDRESSES.slice(0, 2)), lane(ADDRESSES.slice(2))]);
  for (const { reason } of outcomes) if (reason) throw reason;
}

function startRun({ world }, process, state) {
  const contents = contentsOf(state);
  process.log(`sees ${contents.map(({ address, id, revision }) => `${address}=${id}@${revision}`)}`);
  return {
    isPlumb: process.isPlumb,
    openedAt: world.now,
    knew: new Set(contents.map(({ address, id }) => `${address} ${id}`)),
  };
}

class ProviderCrash extends Error {}

function storeFor(scene, process, system) {
  const { world, storage } = scene;
  let ids = 0;
  // All machines are clones, so only their disks tell them apart.
  const machine = {
    clock: process.clock,
    disk: diskOf(process, system),
    random: world.random,
    uuid: () => `${process.name}-${++ids}`,
    hostname: () => "runner",
    bootId: () => "boot",
    temporaryFolder: () => "/tmp",
  };
  const store = storage.store(process, { directory: "/work", env: {}, machine });
  const watched = (write) => (text) => {
    scene.writing.add(process);
    return write(text).then(() => void scene.writing.delete(process));
  };
  const { streaming } = store.write;
  const write = Object.assign(watched(store.write), {
    streaming: streaming && { ...streaming, write: watched(streaming.write) },
  });
  const open = () => ({ store: () => ({ ...store, write }) });
  const interrupts = { signal: process.interrupt.signal, stopSignal: process.stop.signal };
  return (
    storage.isOnOneMachine ? open() : interruptible(open, { ...interrupts, clock: process.clock, outageMs: 60_000 })
  ).store("default");
}

/** Resolves to the state that it found, if it got the lock. With `onlyRecovers` it changes no object. */
export async function plumbRun(scene, process, system, { onlyRecovers = false, journalChoice } = {}) {
  const { world, oracle, storage } = scene;
  const { clock, interrupt, stop } = process;
  process.isPlumb = true;
  const print = ({ summary, detail }) => {
    process.log(`says ${summary}: ${detail.replace(/\s+/g, " ").slice(0, 300)}`);
    oracle.print(detail);
    scene.hasMerged ||= /merged|Kept a copy/i.test(summary + detail);
  };
  const report = (caught) => (caught instanceof ProviderCrash ? [] : diagnosticsOf(caught).forEach(print));
  const options = {
    operation: "apply",
    lock: true,
    lockTimeoutMs: world.pick([0, 20_000, 100_000]),
    signal: interrupt.signal,
  };
  const startedAt = world.now;
  const session = await StateSession.open(storeFor(scene, process, system), {
    ...options,
    warn: print,
    journalChoice,
  }).catch(report);
  if (!session) return undefined;

  onAbort(session.lockLost, () => [interrupt.abort(), stop.abort()]);
  const found = session.state;
  for (const doubt of found.notes.inDoubt) print(doubtWarning(doubt));
  if (!storage.isJournalLocal && storage.holders().every((name) => name === process.name))
    oracle.checkSaved(process.name, found, startedAt);
  const engine = {
    state: () => session.state,
    isInterrupted: () => interrupt.signal.aborted,
    begin: (intent) => session.begin(intent),
    commit: (edits, begun, onSaved) => session.commit(edits, begun).then(onSaved),
    async call(what, effect) {
      const end = oracle.startCall(process);
      process.log(`provider: ${what}`);
      const half = () => clock.sleep(world.pick([50, 50, 800, 3000, 60_000]), stop.signal);
      await half();
      const result = !stop.signal.aborted && effect();
      process.tempt();
      await half();
      // A provider that is told to stop takes a moment to do so.
      await clock.sleep(stop.signal.aborted ? 2000 : 0);
      end();
      if (!process.injects("providerCrash")) return result;
      throw new ProviderCrash();
    },
  };
  await (onlyRecovers ? session.writeBack() : apply(scene, startRun(scene, process, found), engine)).catch(report);
  await session.close().catch(report);
  return found;
}

/** Terraform or OpenTofu: it knows no journal, drops plumb's notes, and writes once, at its end. */
export async function otherRun(scene, process, { locks }) {
  const { world, oracle, storage } = scene;
  const { other } = storage;
  for (let tries = 0; locks && !other.tryLock(process); tries++) {
    const holders = storage.holders().filter(Boolean);
    // A person removes the lock of a run that is known to be dead.
    if (storage.repair && holders.every((name) => !scene.processes.get(name).isAlive)) other.unlock();
    if (tries === 5) return;
    await world.sleep(5000);
  }
  const text = other.read();
  let state = text ? readOrNothing(text) : emptyState;
  if (state) {
    const saved = [];
    const engine = {
      state: () => state,
      isInterrupted: () => false,
      begin: async () => {},
      async commit(edits, _, onSaved) {
        state = draftOf(state);
        for (const change of edits) edit(state, change);
        saved.push(onSaved);
      },
      async call(what, effect) {
        process.log(`provider: ${what}`);
        const end = locks && oracle.startCall(process);
        if (locks) await world.sleep(world.between(50, 3000)).then(end);
        return effect();
      },
    };
    await apply(scene, startRun(scene, process, state), engine);
    other.write(
      formatState({
        ...state,
        notes: emptyState.notes,
        lineage: state.lineage || process.name,
        serial: state.serial + 1,
      }),
    );
    process.log(`wrote serial ${state.serial + 1}`);
    for (const onSaved of saved) onSaved?.();
    scene.hasMerged = true;
  }
  if (locks) other.unlock(process);
}

/** A file that a kill has left half written is an error for the other engine. */
function readOrNothing(text) {
  try {
    return parseState(text, "state");
  } catch (caught) {
    return void diagnosticsOf(caught);
  }
}
