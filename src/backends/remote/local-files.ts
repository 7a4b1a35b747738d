import { createHash } from "node:crypto";
import { relative, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.ts";
import type { JournalStore, StoredText } from "../../state/store.ts";
import type { Place } from "../backend.ts";
import { fileJournal, textFile } from "../local.ts";

// What a remote state keeps on this machine.

const RESCUE_FILE = "plumb-rescued.tfstate";

export const rescueFile = ({ directory }: Place): StoredText => textFile(resolve(directory, RESCUE_FILE), RESCUE_FILE);

/** A file in the data directory. `identity` tells the state from any other that the directory is pointed at. */
export function localPath({ directory, env }: Place, identity: string, extension: string): string {
  const name = createHash("sha256").update(identity).digest("hex").slice(0, 16);
  return resolve(directory, env.TF_DATA_DIR || ".terraform", "plumb", `${name}.${extension}`);
}

export function localJournal(place: Place, identity: string): JournalStore {
  const path = localPath(place, identity, "journal");
  return fileJournal(path, relative(place.directory, path));
}

/** For credentials that may write the state and nothing beside it. */
export function wantsLocalJournal({ env: { PLUMB_JOURNAL } }: Place): boolean {
  if (!PLUMB_JOURNAL || PLUMB_JOURNAL === "local") return PLUMB_JOURNAL === "local";
  throw failure("Invalid PLUMB_JOURNAL", 'The only value that it takes is "local".');
}

export const LOCAL_JOURNAL_ADVICE = "With PLUMB_JOURNAL=local, the journal stays on this machine instead.";

/** Appending to a local journal would not notice that a remote lock is gone, and operations would go on starting. */
export const guarded = (journal: JournalStore, confirmLock: () => Promise<unknown>): JournalStore => ({
  ...journal,
  async append(text) {
    await journal.append(text);
    await confirmLock();
  },
});
