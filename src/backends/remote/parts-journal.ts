import { randomUUID } from "node:crypto";
import { failure } from "../../diagnostics/diagnostic.ts";
import type { JournalStore } from "../../state/store.ts";

/** Named texts beside a state: objects in a bucket, or rows of a table. */
export interface Parts {
  readonly name: string;
  load(): Promise<ReadonlyMap<string, string>>;
  /** False if a part of that name is there already. */
  create(name: string, text: string): Promise<boolean>;
  remove(names: readonly string[]): Promise<void>;
}

const HEAD = "head";

const partName = (run: string, number: number): string => `${run}-${`${number}`.padStart(8, "0")}`;

/** Undefined if a part is missing from the middle. */
function assemble(parts: ReadonlyMap<string, string>): string | undefined {
  const head = parts.get(HEAD) ?? "";
  const run = head.slice(0, head.indexOf("\n"));
  const count = [...parts.keys()].filter((name) => name.startsWith(`${run}-`)).length;
  const texts = Array.from({ length: count }, (_, at) => parts.get(partName(run, at + 1)));
  return texts.includes(undefined) ? undefined : head.slice(run.length + 1) + texts.join("");
}

/**
 * A journal in storage that cannot append. The first part, of which there can be only one, names the run, and the
 * rest are numbered under that name. So a run that has lost its lock cannot add to its successor's journal, and
 * removing the first part ends a journal at one stroke.
 */
export function partsJournal(parts: Parts): JournalStore {
  let known = new Set<string>();
  let run = "";
  let appended = 0;
  const load = async (): Promise<string | undefined> => {
    const found = await parts.load();
    known = new Set(found.keys());
    return assemble(found);
  };
  return {
    name: parts.name,
    async read() {
      // A reader without the lock may have caught a run in the middle of removing it.
      const text = (await load()) ?? (await load());
      if (text === undefined) throw failure("Unreadable state journal", `A part of ${parts.name} has been deleted.`);
      return known.size > 0 ? text : undefined;
    },
    async append(text) {
      if (appended === 0) run = randomUUID();
      const name = appended === 0 ? HEAD : partName(run, appended);
      if (!(await parts.create(name, appended === 0 ? `${run}\n${text}` : text))) {
        throw failure("Failed to write the state journal", `Another run is writing ${parts.name}.`);
      }
      known.add(name);
      appended++;
    },
    close: async () => {},
    async remove() {
      if (known.delete(HEAD)) await parts.remove([HEAD]);
      if (known.size > 0) await parts.remove([...known]);
      known.clear();
      appended = 0;
    },
  };
}
