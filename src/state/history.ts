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

/** `name` is "current", a version's id, or a serial. A serial that several lineages have means the latest. */
export async function stateNamed(store: StateStore, name: string): Promise<State> {
  if (name === "current") return readState(store);
  const history = historyOf(store);
  const text = (await history.list()).some(({ id }) => id === name) ? await history.read(name) : undefined;
  if (text?.trim()) return parseState(text, `Version ${name}`);
  if (/^\d+$/.test(name)) {
    for await (const { state } of pastStates(store)) if (state?.serial === Number(name)) return state;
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
