import { diagnosticsOf, failure } from "../base/diagnostic.ts";
import { editsBetween } from "./edits.ts";
import { readState } from "./recovery.ts";
import type { State } from "./state.ts";
import type { History, StateStore, StateVersion } from "./store.ts";
import { parseState } from "./tfstate.ts";

/** `problem` says why one has no state, as when its key is no longer configured. */
export type PastState = StateVersion &
  ({ readonly state: State } | { readonly state?: undefined; readonly problem: string });

function historyOf({ history, name }: StateStore): History {
  if (history) return history;
  throw failure("backend-keeps-no-versions", `The backend of ${name} keeps only the latest state.`);
}

/** Newest first. A version that only took or released a lock repeats the one before it, and is left out. */
export async function* pastStates(store: StateStore): AsyncGenerator<PastState> {
  const history = historyOf(store);
  const seen = new Map<string, State>();
  for (const version of await history.list()) {
    try {
      const text = await history.read(version.id);
      const state = text?.trim() ? parseState(text, version.id) : undefined;
      const key = `${state?.lineage} ${state?.serial}`;
      const twin = seen.get(key);
      if (!state?.lineage || (twin && editsBetween(twin, state).length === 0)) continue;
      seen.set(key, state);
      yield { ...version, state };
    } catch (caught) {
      const [problem] = diagnosticsOf(caught);
      if (problem?.code === "interrupted") throw caught;
      yield { ...version, problem: problem?.detail ?? "" };
    }
  }
}

/** Each version is a download, so a search ends this far behind the first that it finds. */
const FURTHER_VERSIONS = 20;

async function versionsWhere(
  store: StateStore,
  test: (state: State) => boolean,
): Promise<{ id: string; state: State }[]> {
  const found: { id: string; state: State }[] = [];
  let further = 0;
  for await (const { id, state } of pastStates(store)) {
    if (state && test(state)) found.push({ id, state });
    if (found.length > 0 && further++ === FURTHER_VERSIONS) break;
  }
  return found;
}

/** `name` is "current", a version's id, or a serial. */
export async function stateNamed(store: StateStore, name: string): Promise<State> {
  if (name === "current") return readState(store);
  const history = historyOf(store);
  const text = (await history.list()).some(({ id }) => id === name) ? await history.read(name) : undefined;
  if (text?.trim()) return parseState(text, `Version ${name}`);
  const [first, ...others] = /^\d+$/.test(name)
    ? await versionsWhere(store, ({ serial }) => serial === Number(name))
    : [];
  if (first && others.length === 0) return first.state;
  if (first) {
    const ids = [first, ...others].map(({ id, state }) => `  ${id} (lineage ${state.lineage})`);
    throw failure(
      "ambiguous-serial",
      `Several versions have the serial ${name}. Give one of their ids:\n${ids.join("\n")}`,
    );
  }
  throw failure(
    "no-such-version",
    `${store.name} has no version or serial ${JSON.stringify(name)}. "plumb state history" lists them, and says why any cannot be read.`,
  );
}

/**
 * The earlier content as the next version. A serial never comes round again, or a stale plan could pass for a fresh one,
 * so the history counts too: the current state may have been deleted or overwritten.
 */
export async function rolledBack(store: StateStore, current: State, earlier: State): Promise<State> {
  if (earlier.lineage !== current.lineage && current.instances.size > 0) {
    throw failure("no-such-version", "That version is of another lineage, so it is no earlier form of this state.");
  }
  const related = await versionsWhere(store, ({ lineage }) => lineage === earlier.lineage);
  const latest = Math.max(current.serial, earlier.serial, ...related.map(({ state }) => state.serial));
  // A create in doubt is a fact about the real objects, which a rollback does not change.
  const notes = { ...earlier.notes, inDoubt: current.notes.inDoubt };
  return { ...earlier, notes, serial: latest + 1 };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Reads a state that is empty or cut short as none, and tells `onDamaged` its text. One of a later format is not damaged. */
export const overlookingDamage = (store: StateStore, onDamaged: (text: string) => void): StateStore => ({
  ...store,
  async read() {
    const text = await store.read();
    return text === undefined || isJson(text) ? text : void onDamaged(text);
  },
});
