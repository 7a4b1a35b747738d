import { diagnosticsOf, failure } from "../base/diagnostic.ts";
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
  const seen = new Set<string>();
  for (const version of await history.list()) {
    try {
      const text = await history.read(version.id);
      const state = text?.trim() ? parseState(text, version.id) : undefined;
      const key = `${state?.lineage} ${state?.serial}`;
      if (state?.lineage && !seen.has(key)) yield { ...version, state };
      seen.add(key);
    } catch (caught) {
      const [problem] = diagnosticsOf(caught);
      if (problem?.code === "interrupted") throw caught;
      yield { ...version, problem: problem?.detail ?? "" };
    }
  }
}

/** Each version is a download, so the search for another lineage's ends this far behind the first that is found. */
const FURTHER_VERSIONS = 20;

async function withSerial(store: StateStore, serial: number): Promise<{ id: string; state: State }[]> {
  const found: { id: string; state: State }[] = [];
  let further = 0;
  for await (const { id, state } of pastStates(store)) {
    if (state?.serial === serial) found.push({ id, state });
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
  const [first, ...others] = /^\d+$/.test(name) ? await withSerial(store, Number(name)) : [];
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
    `${store.name} has no version or serial ${JSON.stringify(name)}. "plumb state history" lists them.`,
  );
}

/** The earlier content as the next version. A serial never comes round again, or a stale plan could pass for a fresh one. */
export function rolledBack(current: State, earlier: State): State {
  if (current.lineage && earlier.lineage !== current.lineage) {
    throw failure("no-such-version", "That version is of another lineage, so it is no earlier form of this state.");
  }
  // Creates in doubt and unfinished actions are facts about the real objects, which a rollback does not change.
  const { inDoubt, unfinishedActions } = current.notes;
  const notes = { ...earlier.notes, inDoubt, unfinishedActions };
  return { ...earlier, notes, serial: Math.max(current.serial, earlier.serial) + 1 };
}
